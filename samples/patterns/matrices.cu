// Square matrices, with and without tiles in shared memory. A warp is one row of a 32 x 32 block.
#include "samples/support/cases.h"
#include "samples/support/device_array.h"

using namespace samples;

constexpr unsigned tile = 32;

__device__ static unsigned thread_row() {
  return blockIdx.y * tile + threadIdx.y;
}
__device__ static unsigned thread_column() {
  return blockIdx.x * tile + threadIdx.x;
}

__global__ void transpose_naive(const float* in, float* out, unsigned n) {
  out[thread_column() * n + thread_row()] = in[thread_row() * n + thread_column()];
}

__global__ void transpose_tiled(const float* in, float* out, unsigned n) {
  __shared__ float staged[tile][tile + 1];
  staged[threadIdx.y][threadIdx.x] = in[thread_row() * n + thread_column()];
  __syncthreads();
  out[(blockIdx.x * tile + threadIdx.y) * n + blockIdx.y * tile + threadIdx.x] = staged[threadIdx.x][threadIdx.y];
}

__global__ void matmul_naive(const float* a, const float* b, float* c, unsigned n) {
  float sum = 0;
  for (unsigned k = 0; k < n; ++k) sum += a[thread_row() * n + k] * b[k * n + thread_column()];
  c[thread_row() * n + thread_column()] = sum;
}

__global__ void matmul_tiled(const float* a, const float* b, float* c, unsigned n) {
  __shared__ float a_tile[tile][tile];
  __shared__ float b_tile[tile][tile];
  float sum = 0;
  for (unsigned start = 0; start < n; start += tile) {
    a_tile[threadIdx.y][threadIdx.x] = a[thread_row() * n + start + threadIdx.x];
    b_tile[threadIdx.y][threadIdx.x] = b[(start + threadIdx.y) * n + thread_column()];
    __syncthreads();
    for (unsigned k = 0; k < tile; ++k) sum += a_tile[threadIdx.y][k] * b_tile[k][threadIdx.x];
    __syncthreads();
  }
  c[thread_row() * n + thread_column()] = sum;
}

static void run_transpose(void (*kernel)(const float*, float*, unsigned)) {
  // Enough that it hardly matters which physical pages a run gets: they move ECC fills by up to 1 MB.
  constexpr unsigned n = 8192;
  DeviceArray<float> in(n * n);
  DeviceArray<float> out(n * n);
  kernel<<<dim3(n / tile, n / tile), dim3(tile, tile)>>>(in, out, n);
  finish();
  print({{"n", n}, {"checksum", out.checksum()}});
}

static void run_matmul(void (*kernel)(const float*, const float*, float*, unsigned)) {
  constexpr unsigned n = 1024;
  DeviceArray<float> a(n * n);
  DeviceArray<float> b(n * n);
  DeviceArray<float> c(n * n);
  kernel<<<dim3(n / tile, n / tile), dim3(tile, tile)>>>(a, b, c, n);
  finish();
  print({{"n", n}, {"tile", tile}, {"checksum", c.checksum()}});
}

CASE(transpose_naive, "reads rows and stores columns") {
  run_transpose(transpose_naive);
}
CASE(transpose_tiled, "transpose_naive, turning each tile in shared memory") {
  run_transpose(transpose_tiled);
}
CASE(matmul_naive, "each thread reads a whole row and a whole column") {
  run_matmul(matmul_naive);
}
CASE(matmul_tiled, "matmul_naive, with each block sharing its tiles") {
  run_matmul(matmul_tiled);
}
