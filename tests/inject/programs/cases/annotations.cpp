// What a program tells a profiler, through NVTX and the driver.
#include <cudaProfiler.h>
#include <dramlens/expect.h>
#include <nvtx3/nvToolsExt.h>
#include <nvtx3/nvToolsExtMem.h>

#include <thread>

#include "tests/inject/programs/support/launch.h"

using namespace programs;

namespace {

class Bumps {
 public:
  ~Bumps() { print_words("data", m_data); }

  void run(uint64_t count) const {
    check(cuCtxSetCurrent(m_gpu.context));
    for (uint64_t i = 0; i < count; ++i) m_gpu.bump(m_data);
  }

 private:
  Gpu m_gpu;
  Words m_data;
};

nvtxEventAttributes_t event_of(int32_t type, nvtxMessageValue_t message) {
  return {.version = NVTX_VERSION, .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE, .messageType = type, .message = message};
}

void name_region(nvtxMemRegionRef_t region, uint32_t kind_of_reference, const char* name) {
  const nvtxMemRegionNameDesc_t naming{.regionRefType = kind_of_reference,
                                       .nameType = NVTX_MESSAGE_TYPE_ASCII,
                                       .region = region,
                                       .name = {.ascii = name}};
  const nvtxMemRegionsNameBatch_t batch{.extCompatID = NVTX_EXT_COMPATID_MEM,
                                        .structSize = sizeof(batch),
                                        .regionCount = 1,
                                        .regionElementSize = sizeof(naming),
                                        .regionElements = &naming};
  nvtxMemRegionsName(nullptr, &batch);
}

nvtxMemRegionRef_t register_region(CUdeviceptr address, const char* name) {
  nvtxMemRegionRef_t region{};
  const nvtxMemVirtualRangeDesc_t range{usual_bytes, reinterpret_cast<const void*>(address)};
  const nvtxMemRegionsRegisterBatch_t batch{.extCompatID = NVTX_EXT_COMPATID_MEM,
                                            .structSize = sizeof(batch),
                                            .regionType = NVTX_MEM_TYPE_VIRTUAL_ADDRESS,
                                            .regionCount = 1,
                                            .regionDescElementSize = sizeof(range),
                                            .regionDescElements = &range,
                                            .regionHandleElementsOut = &region.handle};
  nvtxMemRegionsRegister(nullptr, &batch);
  name_region(region, NVTX_MEM_REGION_REF_TYPE_HANDLE, name);
  return region;
}

}  // namespace

// The counts are powers of two, so a total of launches shows which ranges were in it.
CASE(ranges) {
  const Bumps bumps;
  bumps.run(1);
  nvtxRangePushA("train");
  bumps.run(2);
  nvtxRangePushW(L"vorw\u00e4rts");
  bumps.run(4);
  nvtxRangePop();
  nvtxRangePop();

  nvtxDomainHandle_t domain = nvtxDomainCreateA("net");
  const auto send = event_of(NVTX_MESSAGE_TYPE_REGISTERED, {.registered = nvtxDomainRegisterStringA(domain, "send")});
  nvtxDomainRangePushEx(domain, &send);
  bumps.run(8);
  nvtxDomainRangePop(domain);

  const nvtxRangeId_t load = nvtxRangeStartA("load");
  bumps.run(16);
  nvtxRangeEnd(load);
}

// A started range holds every thread's launches, and a pushed one only its own thread's.
CASE(ranges_and_threads) {
  const Bumps bumps;
  const auto started = event_of(NVTX_MESSAGE_TYPE_UNICODE, {.unicode = L"started"});
  const auto pushed = event_of(NVTX_MESSAGE_TYPE_ASCII, {.ascii = "pushed"});
  const nvtxRangeId_t id = nvtxRangeStartEx(&started);
  nvtxRangePushEx(&pushed);
  bumps.run(1);
  std::thread([&] { bumps.run(2); }).join();
  nvtxRangePop();
  nvtxRangeEnd(id);
}

// One range stays open while a hundred later ones are started and never ended.
CASE(open_ranges) {
  const Bumps bumps;
  nvtxRangeStartA("serve");
  for (int request = 0; request < 100; ++request) {
    nvtxRangeStartA("request");
    bumps.run(1);
  }
}

CASE(named_memory) {
  const Gpu gpu;
  const Words pool(2, 2 * usual_words);
  const Words sum;
  register_region(pool, "left");
  const nvtxMemRegionRef_t gone = register_region(pool + usual_bytes, "gone");
  const nvtxMemRegionsUnregisterBatch_t batch{.extCompatID = NVTX_EXT_COMPATID_MEM,
                                              .structSize = sizeof(batch),
                                              .refType = NVTX_MEM_REGION_REF_TYPE_HANDLE,
                                              .refCount = 1,
                                              .refElementSize = sizeof(gone),
                                              .refElements = &gone};
  nvtxMemRegionsUnregister(nullptr, &batch);
  name_region({.pointer = reinterpret_cast<const void*>(CUdeviceptr{sum})}, NVTX_MEM_REGION_REF_TYPE_POINTER, "sum");
  launch(gpu.module.kernel("add"), nullptr, pool, pool + usual_bytes, sum, usual_words);
  print_words("sum", sum);
}

// It declares half of what it reads, and all that it writes.
CASE(declared) {
  const Bumps bumps;
  dramlens_expect(usual_bytes / 2, usual_bytes);
  bumps.run(1);
}

CASE(start_and_stop) {
  const Bumps bumps;
  bumps.run(1);
  check(cuProfilerStart());
  bumps.run(2);
  check(cuProfilerStop());
  bumps.run(4);
}

// The second number is how many milliseconds lie between the first launch and the later ones.
CASE(early_and_late) {
  const Bumps bumps;
  bumps.run(1);
  std::this_thread::sleep_for(std::chrono::milliseconds(argument(1, 0)));
  bumps.run(launches());
}

// Starts CUDA, and uses it after the second number of milliseconds.
CASE(late_bump) {
  check(cuInit(0));
  std::this_thread::sleep_for(std::chrono::milliseconds(argument(1, 0)));
  const Gpu gpu;
  gpu.bump_and_print(Words());
}

// Step n has n launches.
CASE(uneven_steps) {
  const Bumps bumps;
  for (uint64_t step = 1; step <= 9; ++step) {
    nvtxRangePushA("step");
    bumps.run(step);
    nvtxRangePop();
  }
}
