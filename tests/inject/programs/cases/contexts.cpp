// Several contexts on one GPU, and the end of a context.
#include "tests/inject/programs/support/graphs.h"

using namespace programs;

namespace {

void bump_in_current_context() {
  const Module module;
  const Words data;
  for (uint64_t i = 0; i < launches(); ++i) launch(module.kernel("bump"), nullptr, data, usual_words);
  print_words("data", data);
}

}  // namespace

CASE(contexts_in_turn) {
  check(cuInit(0));
  for (int turn = 0; turn < 2; ++turn) {
    const CreatedContext context;
    bump_in_current_context();
  }
}

CASE(contexts_side_by_side) {
  const Gpu gpu;
  const Words first;
  gpu.bump(first);
  {
    const CreatedContext other;
    const Module module;
    const Words second;
    const Stream stream;
    launch(module.kernel("fill"), stream, second, usual_words, 7);
    print_words("second", second);
  }
  gpu.bump_and_print(first);
}

CASE(pool_of_two_contexts) {
  const Gpu gpu;
  CUdeviceptr data = 0;
  check(cuMemAllocAsync(&data, usual_bytes, nullptr));
  const CreatedContext other;
  set_words(data, 0);
  check(cuCtxSetCurrent(gpu.context));
  gpu.bump_and_print(data);
  check(cuMemFreeAsync(data, nullptr));
}

// The kernel is given another context's memory, but none of it to change.
CASE(argument_of_other_context) {
  const Gpu gpu;
  const CreatedContext other;
  const Words theirs;
  check(cuCtxSetCurrent(gpu.context));
  launch(gpu.module.kernel("bump"), nullptr, theirs, 0);
  check(cuCtxSynchronize());
  check(cuCtxSetCurrent(other));
  print_words("data", theirs);
  check(cuCtxSetCurrent(gpu.context));
}

// With the second number 1, memory from a pool is still allocated at the reset.
CASE(reset) {
  const PrimaryContext context;
  Module module;
  Words data;
  Stream stream;
  CUdeviceptr pooled = 0;
  launch(module.kernel("fill"), stream, data, usual_words, 7);
  print_words("before", data);
  if (argument(1, 0) == 1) check(cuMemAllocAsync(&pooled, usual_bytes, nullptr));
  module.abandon();
  data.abandon();
  stream.abandon();
  check(cuDevicePrimaryCtxReset(0));
  const PrimaryContext again;
  bump_in_current_context();
}

CASE(green_context) {
  const Gpu gpu;
  const Words data;
  CUdevResource all_sms{};
  CUdevResourceDesc description = nullptr;
  check(cuDeviceGetDevResource(0, &all_sms, CU_DEV_RESOURCE_TYPE_SM));
  check(cuDevResourceGenerateDesc(&description, &all_sms, 1));
  Owned<CUgreenCtx, cuGreenCtxDestroy> green;
  CUcontext as_context = nullptr;
  check(cuGreenCtxCreate(green.out(), description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
  check(cuCtxFromGreenCtx(&as_context, green));
  check(cuCtxSetCurrent(as_context));
  gpu.bump_and_print(data);
  check(cuCtxSetCurrent(gpu.context));
}

// A graph fetches another context's memory, bumps it and puts it back.
CASE(graph_copies_between_contexts) {
  const Gpu gpu;
  const CreatedContext other;
  const Words theirs;
  check(cuCtxSetCurrent(gpu.context));
  {
    const Words ours;
    instantiate_and_launch(CapturedGraph([&](CUstream stream) {
      check(cuMemcpyAsync(ours, theirs, usual_bytes, stream));
      gpu.bump(ours, stream);
      check(cuMemcpyAsync(theirs, ours, usual_bytes, stream));
    }));
  }
  check(cuCtxSetCurrent(other));
  print_words("data", theirs);
  check(cuCtxSetCurrent(gpu.context));
}
