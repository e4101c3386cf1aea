// Memory that is allocated in stream order, or by a graph. It serves every context on its GPU.
#pragma once

#include "tests/fakes/machine/address_space.h"

namespace fake {

CUmemoryPool default_pool(Gpu& gpu);
CUdeviceptr allocate_from(CUmemoryPool pool, uint64_t bytes);

}  // namespace fake
