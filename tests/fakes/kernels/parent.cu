// A kernel that launches a kernel.
#include "tests/fakes/kernels/grid_loop.h"

extern "C" __global__ void bump_as_child(unsigned* data, uint64_t count) {
  fake::bump_words(data, count);
}

extern "C" __global__ void bump_by_child(unsigned* data, uint64_t count) {
  if (blockIdx.x == 0 && threadIdx.x == 0) bump_as_child<<<gridDim, blockDim>>>(data, count);
}
