// A tool that makes the mistake named in CARELESS_MISTAKE, at the program's first launch. It shows that the fakes'
// guards can fire.
#include <cupti.h>
#include <cupti_profiler_host.h>
#include <cupti_range_profiler.h>

#include <cstdlib>
#include <string_view>
#include <vector>

namespace {

CUpti_RangeProfiler_Object* profiler = nullptr;

bool makes(std::string_view mistake) {
  const char* chosen = std::getenv("CARELESS_MISTAKE");
  return chosen != nullptr && chosen == mistake;
}

void configure(CUcontext context) {
  const char* metric = "dram__bytes_read.sum";
  CUpti_Profiler_Host_Initialize_Params host{.pChipName = "SYNTHETIC"};
  cuptiProfilerHostInitialize(&host);
  CUpti_Profiler_Host_ConfigAddMetrics_Params add{
      .pHostObject = host.pHostObject, .ppMetricNames = &metric, .numMetrics = 1};
  cuptiProfilerHostConfigAddMetrics(&add);
  CUpti_Profiler_Host_GetConfigImageSize_Params size{.pHostObject = host.pHostObject};
  cuptiProfilerHostGetConfigImageSize(&size);
  std::vector<uint8_t> bytes(size.configImageSize);
  CUpti_Profiler_Host_GetConfigImage_Params image{
      .pHostObject = host.pHostObject, .configImageSize = bytes.size(), .pConfigImage = bytes.data()};
  cuptiProfilerHostGetConfigImage(&image);
  CUpti_Profiler_Host_Deinitialize_Params done{.pHostObject = host.pHostObject};
  cuptiProfilerHostDeinitialize(&done);

  CUpti_RangeProfiler_Enable_Params enable{.ctx = context};
  cuptiRangeProfilerEnable(&enable);
  profiler = enable.pRangeProfilerObject;
  CUpti_RangeProfiler_SetConfig_Params config{.pRangeProfilerObject = profiler,
                                              .configSize = bytes.size(),
                                              .pConfig = bytes.data(),
                                              .range = CUPTI_UserRange,
                                              .replayMode = CUPTI_UserReplay,
                                              .maxRangesPerPass = 1};
  cuptiRangeProfilerSetConfig(&config);
}

template <class Parameters>
void tell_profiler(CUptiResult (*call)(Parameters*)) {
  Parameters parameters{.pRangeProfilerObject = profiler};
  call(&parameters);
}

void use_freed_memory(CUstream stream) {
  CUdeviceptr memory = 0;
  cuMemAlloc(&memory, 1);
  cuMemFree(memory);
  cuMemsetD8Async(memory, 0, 1, stream);
  cuStreamSynchronize(stream);
}

void after_launch(CUstream stream) {
  if (makes("pop")) tell_profiler(cuptiRangeProfilerPopRange);
  if (makes("synchronize")) cuCtxSynchronize();
  if (makes("query")) cuStreamQuery(stream);
  if (makes("use-after-free") && cuStreamQuery(stream) == CUDA_SUCCESS) use_freed_memory(stream);
  if (makes("start-at-exit") && cuStreamQuery(stream) == CUDA_SUCCESS) tell_profiler(cuptiRangeProfilerPopRange);
  if (makes("stop") || makes("start-at-exit")) tell_profiler(cuptiRangeProfilerStop);
}

void on_launch(void* /*user*/, CUpti_CallbackDomain /*domain*/, CUpti_CallbackId /*id*/, const void* data) {
  static int callbacks = 0;
  const auto& call = *static_cast<const CUpti_CallbackData*>(data);
  if (++callbacks == 2) after_launch(static_cast<const cuLaunchKernel_params*>(call.functionParams)->hStream);
  if (callbacks != 1) return;
  configure(call.context);
  tell_profiler(cuptiRangeProfilerStart);
  if (!makes("stop")) tell_profiler(cuptiRangeProfilerPushRange);
  if (makes("start-at-exit")) std::atexit([] { tell_profiler(cuptiRangeProfilerStart); });
}

}  // namespace

extern "C" [[gnu::visibility("default")]] int InitializeInjection() {
  CUpti_SubscriberHandle subscriber = nullptr;
  cuptiSubscribe(&subscriber, on_launch, nullptr);
  cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel);
  return 1;
}
