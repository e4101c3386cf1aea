// A module with a __device__ variable.
#include "tests/fakes/kernels/grid_loop.h"

__device__ unsigned device_words[fake::variable_words];

extern "C" __global__ void bump_variable() {
  fake::bump_words(device_words, fake::variable_words);
}
