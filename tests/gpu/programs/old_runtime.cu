// Built by an older nvcc with its static runtime, and so without the support code that the other programs share.
#include <cstdio>

#include "evict_l2.h"

__global__ void old_runtime(unsigned* data) {
  unsigned& word = data[blockIdx.x * blockDim.x + threadIdx.x];
  word = 3 * word + 1;
}

int main() {
  constexpr unsigned bytes = 1 << 20;
  constexpr unsigned launches = 4;
  unsigned* data = nullptr;
  unsigned first = 0;
  cudaMalloc(&data, bytes);
  cudaMemset(data, 1, bytes);
  for (unsigned launch = 0; launch < launches; ++launch) {
    evict_l2_if_asked();
    old_runtime<<<bytes / sizeof(unsigned) / 256, 256>>>(data);
  }
  cudaMemcpy(&first, data, sizeof(first), cudaMemcpyDeviceToHost);
  std::printf("old_runtime: version=%d bytes=%u launches=%u checksum=%u\n", CUDART_VERSION, bytes, launches, first);
  return cudaGetLastError() == cudaSuccess ? 0 : 1;
}
