// What the test kernels share. They work with any grid.
#pragma once

#include <cstdint>

namespace fake {

// Of each variable in variables.cu and managed.cu.
constexpr uint64_t variable_words = 65536;

#ifdef __CUDACC__
template <class Visit>
__device__ void for_each_index(uint64_t count, Visit visit) {
  const uint64_t threads = uint64_t{gridDim.x} * blockDim.x;
  for (uint64_t i = uint64_t{blockIdx.x} * blockDim.x + threadIdx.x; i < count; i += threads) visit(i);
}

// Running it once too often shows in the result.
__device__ inline void bump_words(unsigned* data, uint64_t count) {
  for_each_index(count, [=](uint64_t i) { ++data[i]; });
}
#endif

}  // namespace fake
