// Copies and memsets, as the GPU carries them out. They throw IllegalAddress.
#pragma once

#include <cuda.h>

#include <memory>

#include "tests/fakes/machine/storage.h"

struct CUarray_st {
  std::unique_ptr<fake::Storage> storage;  // null once it is destroyed
  size_t row_bytes;
};

namespace fake {

void run_copy(CUcontext context, const CUDA_MEMCPY3D& block);
void run_memset(CUcontext context, const CUDA_MEMSET_NODE_PARAMS& set);

}  // namespace fake
