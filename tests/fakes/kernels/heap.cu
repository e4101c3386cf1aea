// A kernel that uses the device heap.
#include <cstdlib>

#include "tests/fakes/kernels/grid_loop.h"

extern "C" __global__ void bump_with_heap(unsigned* data, uint64_t count) {
  fake::bump_words(data, count);
  if (blockIdx.x != 0 || threadIdx.x != 0) return;
  void* volatile block = malloc(sizeof(unsigned));
  free(block);
}
