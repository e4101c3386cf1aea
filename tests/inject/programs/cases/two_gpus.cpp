// Programs that need two GPUs.
#include "tests/inject/programs/support/launch.h"
#include "tests/inject/programs/support/mapping.h"

using namespace programs;

CASE(two_gpus) {
  const Gpu first(0);
  const Words on_first;
  first.bump_and_print(on_first);
  {
    const Gpu second(1);
    second.bump_and_print(Words());
  }
  check(cuCtxSetCurrent(first.context));
}

// The second GPU bumps the first one's memory, between two launches of the first.
CASE(peer_access) {
  const Gpu first(0);
  const Words data;
  launch(first.module.kernel("fill"), nullptr, data, usual_words, 10);
  check(cuCtxSynchronize());
  {
    const Gpu second(1);
    check(cuCtxEnablePeerAccess(first.context, 0));
    const Description description(data);
    launch(second.module.kernel("bump_described"), nullptr, description);
    check(cuCtxSynchronize());
  }
  check(cuCtxSetCurrent(first.context));
  first.bump_and_print(data);
}

CASE(peer_access_to_pool) {
  const Gpu gpu;
  CUmemoryPool pool = nullptr;
  check(cuDeviceGetDefaultMemPool(&pool, 0));
  const CUmemAccessDesc peer{{CU_MEM_LOCATION_TYPE_DEVICE, 1}, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  check(cuMemPoolSetAccess(pool, &peer, 1));
  gpu.bump_and_print(Words());
}

CASE(peer_access_to_mapping) {
  const Gpu gpu;
  const Mapping data(usual_bytes);
  data.grant(1, CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
  set_words(data, 0);
  gpu.bump_and_print(data);
}

CASE(peer_copy) {
  const Gpu first(0);
  const Words data;
  launch(first.module.kernel("fill"), nullptr, data, usual_words, 7);
  check(cuCtxSynchronize());
  {
    const Gpu second(1);
    const Words tens(10);
    check(cuMemcpyPeerAsync(data, first.context, tens, second.context, usual_bytes, nullptr));
    check(cuCtxSynchronize());
  }
  check(cuCtxSetCurrent(first.context));
  first.bump_and_print(data);
}
