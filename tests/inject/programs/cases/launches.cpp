// The ways to launch a kernel.
#include <cstdio>

#include "tests/inject/programs/support/launch.h"

using namespace programs;

namespace {

constexpr uint64_t window_words = 4096;

CUlaunchAttribute persisting_window(CUdeviceptr start) {
  CUlaunchAttribute attribute{.id = CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW};
  attribute.value.accessPolicyWindow = {reinterpret_cast<void*>(start), window_words * sizeof(unsigned), 1,
                                        CU_ACCESS_PROPERTY_PERSISTING, CU_ACCESS_PROPERTY_STREAMING};
  check(cuCtxSetLimit(CU_LIMIT_PERSISTING_L2_CACHE_SIZE, 2 * window_words * sizeof(unsigned)));
  return attribute;
}

void launch_with(CUlaunchAttribute attribute, CUfunction kernel, void** arguments) {
  const CUlaunchConfig config{usual_blocks, 1, 1, usual_threads, 1, 1, 0, nullptr, &attribute, 1};
  check(cuLaunchKernelEx(&config, kernel, arguments, nullptr));
}

CUresult bump_with_shared_bytes(CUfunction bump, CUdeviceptr data, unsigned bytes) {
  Arguments arguments(data, usual_words);
  return cuLaunchKernel(bump, usual_blocks, 1, 1, usual_threads, 1, 1, bytes, nullptr, arguments.pointers(), nullptr);
}

}  // namespace

CASE(arguments_in_extra) {
  const Gpu gpu;
  const Words data;
  std::array<uint64_t, 2> packed{data, usual_words};
  size_t bytes = sizeof(packed);
  std::array<void*, 5> extra{CU_LAUNCH_PARAM_BUFFER_POINTER, packed.data(), CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes,
                             CU_LAUNCH_PARAM_END};
  check(cuLaunchKernel(gpu.module.kernel("bump"), usual_blocks, 1, 1, usual_threads, 1, 1, 0, nullptr, nullptr,
                       extra.data()));
  print_words("data", data);
}

CASE(cooperative) {
  const Gpu gpu;
  const Words data;
  Arguments arguments(data, usual_words);
  check(cuLaunchCooperativeKernel(gpu.module.kernel("bump"), usual_blocks, 1, 1, usual_threads, 1, 1, 0, nullptr,
                                  arguments.pointers()));
  print_words("data", data);
}

CASE(programmatic) {
  const Gpu gpu;
  const Words data;
  CUlaunchAttribute attribute{.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION};
  attribute.value.programmaticStreamSerializationAllowed = 1;
  launch_with(attribute, gpu.module.kernel("bump"), Arguments(data, usual_words).pointers());
  print_words("data", data);
}

CASE(library_kernel) {
  const PrimaryContext context;
  const Words data;
  const Library library;
  launch(library.kernel("bump"), nullptr, data, usual_words);
  print_words("data", data);
}

// A replay that came after the limit was lowered again would fail.
CASE(shared_memory_lowered) {
  constexpr auto limit = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
  const Gpu gpu;
  const Words data;
  check(cuFuncSetAttribute(gpu.module.kernel("bump"), limit, 64 << 10));
  check(bump_with_shared_bytes(gpu.module.kernel("bump"), data, 64 << 10));
  check(cuFuncSetAttribute(gpu.module.kernel("bump"), limit, 0));
  print_words("data", data);
}

CASE(shared_memory_of_library_lowered) {
  constexpr auto limit = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
  const PrimaryContext context;
  const Words data;
  const Library library;
  auto* kernel = reinterpret_cast<CUkernel>(library.kernel("bump"));
  check(cuKernelSetAttribute(limit, 64 << 10, kernel, 0));
  check(bump_with_shared_bytes(library.kernel("bump"), data, 64 << 10));
  check(cuKernelSetAttribute(limit, 0, kernel, 0));
  print_words("data", data);
}

// The same launch fails, and then succeeds.
CASE(first_launch_fails) {
  const Gpu gpu;
  const Words data;
  CUfunction bump = gpu.module.kernel("bump");
  print_error("launch", bump_with_shared_bytes(bump, data, 64 << 10));
  check(cuFuncSetAttribute(bump, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 64 << 10));
  for (uint64_t i = 0; i < launches(); ++i) check(bump_with_shared_bytes(bump, data, 64 << 10));
  print_words("data", data);
}

CASE(launch_grid) {
  const Gpu gpu;
  const Words data;
  CUfunction bump = gpu.module.kernel("bump");
  std::array<uint64_t, 2> packed{data, usual_words};
  check(cuFuncSetBlockShape(bump, usual_threads, 1, 1));
  check(cuParamSetv(bump, 0, packed.data(), sizeof(packed)));
  check(cuParamSetSize(bump, sizeof(packed)));
  for (uint64_t i = 0; i < launches(); ++i) check(cuLaunchGrid(bump, usual_blocks, 1));
  print_words("data", data);
}

// It changes memory behind a waiting replay, through a call that dramlens does not handle.
CASE(multi_device_launch) {
  const Gpu gpu;
  const Words data;
  const Stream stream(CU_STREAM_DEFAULT);
  gpu.bump(data);
  Arguments arguments(data, usual_words);
  CUDA_LAUNCH_PARAMS only{gpu.module.kernel("bump"), usual_blocks, 1, 1, usual_threads, 1, 1, 0, stream,
                          arguments.pointers()};
  check(cuLaunchCooperativeKernelMultiDevice(&only, 1, 0));
  gpu.bump_and_print(data);
}

// The first 16 KiB of what the kernel reads stay in L2.
CASE(persisting_reads) {
  const Gpu gpu;
  const Words left(2);
  const Words right(3);
  const Words sum;
  const Stream stream;
  const CUlaunchAttribute window = persisting_window(left);
  check(cuStreamSetAttribute(stream, window.id, &window.value));
  for (uint64_t i = 0; i < launches(); ++i) launch(gpu.module.kernel("add"), stream, left, right, sum, usual_words);
  print_words("sum", sum);
  CUstreamAttrValue kept{};
  check(cuStreamGetAttribute(stream, window.id, &kept));
  std::printf("window: %zu\n", kept.accessPolicyWindow.num_bytes);
  check(cuCtxResetPersistingL2Cache());
}

CASE(persisting_writes) {
  const Gpu gpu;
  const Words data;
  launch_with(persisting_window(data), gpu.module.kernel("bump"), Arguments(data, usual_words).pointers());
  print_words("data", data);
}
