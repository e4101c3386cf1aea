// Lets a test know what a live launch must read from DRAM. It uses no support code, so an older nvcc can build it.
#pragma once

#include <cstdlib>

static __global__ void evict_l2(const uint4* scratch, unsigned* never_stored) {
  const uint4 words = __ldcg(scratch + blockIdx.x * blockDim.x + threadIdx.x);
  if ((words.x | words.y | words.z | words.w) != 0) *never_stored = 1;
}

// With EVICT_L2 set, reads four times L2's size. A failure is left for the caller's cudaGetLastError.
static inline void evict_l2_if_asked() {
  if (std::getenv("EVICT_L2") == nullptr) return;
  constexpr unsigned threads = 256;
  int device = 0;
  int l2_bytes = 0;
  cudaGetDevice(&device);
  cudaDeviceGetAttribute(&l2_bytes, cudaDevAttrL2CacheSize, device);
  const size_t bytes = 4 * static_cast<size_t>(l2_bytes);
  uint4* scratch = nullptr;
  if (cudaMalloc(&scratch, bytes) != cudaSuccess) return;
  cudaMemset(scratch, 0, bytes);
  evict_l2<<<bytes / sizeof(uint4) / threads, threads>>>(scratch, &scratch->x);
  cudaDeviceSynchronize();
  cudaFree(scratch);
}
