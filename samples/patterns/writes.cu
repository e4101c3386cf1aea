// Stores that fill a sector or leave it partly written, and stores that follow someone else's.
#include "samples/support/cases.h"
#include "samples/support/device_array.h"

using namespace samples;

constexpr size_t sector_floats = 8;

__global__ void partial_writes(float* out) {
  const size_t i = thread_index();
  out[i * sector_floats] = static_cast<float>(i);
}

__global__ void full_writes(float* out) {
  const size_t i = thread_index();
  out[i] = static_cast<float>(i);
}

__global__ void after_memset(const float* a, const float* b, float* c) {
  const size_t i = thread_index();
  c[i] = a[i] + b[i];
}

static void run_writes(void (*kernel)(float*), size_t spread) {
  // Enough that it hardly matters which physical pages a run gets: they move ECC fills by up to 1 MB.
  constexpr size_t stores = 8 * mib;
  DeviceArray<float> out(stores * spread);
  kernel<<<blocks_for(stores), block_size>>>(out);
  finish();
  print({{"n", stores}, {"checksum", out.checksum()}});
}

CASE(partial_writes, "stores one float in each sector") {
  run_writes(partial_writes, sector_floats);
}
CASE(full_writes, "partial_writes, with the floats in an array of their own") {
  run_writes(full_writes, 1);
}

CASE(after_memset, "adds two vectors while L2 is full of a memset's dirty lines") {
  constexpr size_t n = mib;
  DeviceArray<float> a(n);
  DeviceArray<float> b(n);
  DeviceArray<float> c(n);
  DeviceArray<char> other(device_attribute(cudaDevAttrL2CacheSize), Contents::unset);
  // The first launch of a kernel loads its code, which would come between the memset and the kernel.
  cudaFuncAttributes loaded{};
  CHECK(cudaFuncGetAttributes(&loaded, after_memset));
  CHECK(cudaMemset(other, 1, other.bytes()));
  after_memset<<<blocks_for(n), block_size>>>(a, b, c);
  finish();
  print({{"n", n}, {"memset_bytes", other.bytes()}, {"checksum", c.checksum()}});
}
