// Programs that leave little device memory, or that claim part of L2.
#include <algorithm>
#include <deque>

#include "tests/gpu/programs/bump.h"

using namespace samples;

constexpr size_t gib = 1024 * mib;

BUMP_KERNEL(beside_crowd)
BUMP_KERNEL(crowded)
SEPARATE_CASE(crowded, "repeated kernels beside and inside an allocation of over three quarters of the card") {
  constexpr unsigned launches = 200;
  const DeviceArray<unsigned> ballast(free_memory() / sizeof(unsigned) / 100 * 77, Contents::unset);
  const DeviceArray<unsigned> data(bump_words);
  for (unsigned launch = 0; launch < launches; ++launch) launch_bump(beside_crowd, data);
  CHECK(cudaMemcpy(ballast, data, bump_bytes, cudaMemcpyDeviceToDevice));
  for (unsigned launch = 0; launch < launches; ++launch) launch_bump(crowded, ballast);
  print_bumped(ballast, launches);
}

BUMP_KERNEL(before_scraps)
BUMP_KERNEL(after_scraps)
__global__ void half_pointer(unsigned* data, uint64_t /*a float, and padding that holds half of an old pointer*/) {
  bump(data[thread_index()]);
}
SEPARATE_CASE(false_pointers, "words that seem to lead into an allocation which is too large to be copied") {
  const DeviceArray<char> ballast(free_memory() / 100 * 77, Contents::unset);
  const DeviceArray<unsigned> data(bump_words);
  launch_bump(before_scraps, data);
  // These get whatever small blocks were freed last, and are never set.
  std::deque<DeviceArray<char>> scraps;
  for (size_t bytes = 512; bytes <= mib; bytes *= 2) scraps.emplace_back(bytes, Contents::unset);
  launch_bump(after_scraps, data);
  constexpr uint32_t bits_of_one = 0x3f80'0000;
  const uint64_t inside = reinterpret_cast<uint64_t>(ballast.data()) + 8 * gib;
  half_pointer<<<bump_blocks, block_size>>>(data, inside >> 32U << 32U | bits_of_one);
  print_bumped(data, 3);
}

BUMP_KERNEL(late_allocation)
SEPARATE_CASE(late_allocation, "after a kernel, asks for all but 1 GiB of what was free at the start") {
  const size_t wanted = free_memory() - gib;
  const DeviceArray<char> early(wanted / 8, Contents::unset);  // small enough to be copied for a replay
  const DeviceArray<unsigned> data(bump_words);
  for (unsigned launch = 0; launch < bump_launches; ++launch) launch_bump(late_allocation, data);
  const DeviceArray<char> late(wanted - early.bytes(), Contents::unset);
  print_bumped(data);
}

__device__ static void read_past_l1(const float4* data, float* never_stored) {
  const float4 value = __ldcg(data + thread_index());
  const float sum = value.x + value.y + value.z + value.w;
  if (sum < 0) *never_stored = sum;
}
__global__ void read_table(const float4* table, float* never_stored) {
  read_past_l1(table, never_stored);
}
__global__ void read_batch(const float4* batch, float* never_stored) {
  read_past_l1(batch, never_stored);
}
SEPARATE_CASE(persisting, "a table under a persisting window, read between batches that would evict it") {
  constexpr unsigned rounds = 120;
  const size_t largest_set_aside = device_attribute(cudaDevAttrMaxPersistingL2CacheSize);
  if (largest_set_aside == 0) return print_unsupported("this GPU has no persisting L2");
  const size_t l2_blocks = device_attribute(cudaDevAttrL2CacheSize) / (block_size * sizeof(float4));
  const unsigned table_blocks = l2_blocks / 8;
  const unsigned batch_blocks = l2_blocks * 2;
  const DeviceArray<float4> table(table_blocks * block_size);
  const DeviceArray<float4> batch(batch_blocks * block_size);
  const DeviceArray<float> never_stored(1);
  const Stream stream = make_stream();

  CHECK(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, std::min(3 * table.bytes(), largest_set_aside)));
  cudaStreamAttrValue attribute{};
  attribute.accessPolicyWindow = {table.data(), table.bytes(), 1, cudaAccessPropertyPersisting,
                                  cudaAccessPropertyStreaming};
  CHECK(cudaStreamSetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &attribute));
  for (unsigned round = 0; round < rounds; ++round) {
    read_table<<<table_blocks, block_size, 0, stream>>>(table, never_stored);
    read_batch<<<batch_blocks, block_size, 0, stream>>>(batch, never_stored);
  }
  finish();

  size_t limit = 0;
  cudaStreamAttrValue kept{};
  CHECK(cudaDeviceGetLimit(&limit, cudaLimitPersistingL2CacheSize));
  CHECK(cudaStreamGetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &kept));
  CHECK(cudaCtxResetPersistingL2Cache());
  const cudaAccessPolicyWindow& window = kept.accessPolicyWindow;
  print({{"table_bytes", table.bytes()},
         {"limit", limit},
         {"window_bytes", window.num_bytes},
         {"window_persists", window.base_ptr == table.data() && window.hitProp == cudaAccessPropertyPersisting}});
}
