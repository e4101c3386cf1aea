// Data that one launch reads more than once. Blocks start in order, so a block's number is its place in time.
#include <algorithm>

#include "samples/support/cases.h"
#include "samples/support/device_array.h"

using namespace samples;

constexpr size_t block_bytes = block_size * sizeof(float4);
constexpr unsigned table_rounds = 3;

// Reads one block's worth past L1, so that only L2 can serve a second read. The data is positive: nothing is stored.
__device__ static void read_block(const float4* data, size_t block, float* never_stored) {
  const float4 value = __ldcg(data + block * block_size + threadIdx.x);
  const float sum = value.x + value.y + value.z + value.w;
  if (sum < 0) *never_stored = sum;
}

__device__ static void read_each_chunk_twice(const float4* data, unsigned chunk_blocks, float* never_stored) {
  const unsigned chunk = blockIdx.x / (2 * chunk_blocks);
  read_block(data, chunk * chunk_blocks + blockIdx.x % chunk_blocks, never_stored);
}

__global__ void reread_small(const float4* data, unsigned chunk_blocks, float* never_stored) {
  read_each_chunk_twice(data, chunk_blocks, never_stored);
}
__global__ void reread_near(const float4* data, unsigned chunk_blocks, float* never_stored) {
  read_each_chunk_twice(data, chunk_blocks, never_stored);
}
__global__ void reread_large(const float4* data, unsigned chunk_blocks, float* never_stored) {
  read_each_chunk_twice(data, chunk_blocks, never_stored);
}
__global__ void reread_chunked(const float4* data, unsigned chunk_blocks, float* never_stored) {
  read_each_chunk_twice(data, chunk_blocks, never_stored);
}

struct Rounds {
  unsigned table_blocks;
  unsigned batch_blocks;
};

// Each round reads the whole table, then a new batch that is large enough to push the table out of L2.
__device__ static void read_table_and_batches(const float4* table, const float4* batches, Rounds rounds,
                                              float* never_stored) {
  const unsigned round = blockIdx.x / (rounds.table_blocks + rounds.batch_blocks);
  const unsigned block = blockIdx.x % (rounds.table_blocks + rounds.batch_blocks);
  if (block < rounds.table_blocks) {
    read_block(table, block, never_stored);
  } else {
    read_block(batches, round * rounds.batch_blocks + block - rounds.table_blocks, never_stored);
  }
}

__global__ void table_evicted(const float4* table, const float4* batches, Rounds rounds, float* never_stored) {
  read_table_and_batches(table, batches, rounds, never_stored);
}
__global__ void table_no_set_aside(const float4* table, const float4* batches, Rounds rounds, float* never_stored) {
  read_table_and_batches(table, batches, rounds, never_stored);
}
__global__ void table_persisting(const float4* table, const float4* batches, Rounds rounds, float* never_stored) {
  read_table_and_batches(table, batches, rounds, never_stored);
}

static unsigned blocks_in_l2(double fraction) {
  return static_cast<unsigned>(fraction * static_cast<double>(device_attribute(cudaDevAttrL2CacheSize) / block_bytes));
}

static void run_reread(void (*kernel)(const float4*, unsigned, float*), double chunk_of_l2, unsigned chunks) {
  const unsigned chunk_blocks = blocks_in_l2(chunk_of_l2);
  DeviceArray<float4> data(size_t{chunks} * chunk_blocks * block_size);
  DeviceArray<float> never_stored(1);
  kernel<<<2 * chunks * chunk_blocks, block_size>>>(data, chunk_blocks, never_stored);
  finish();
  print({{"bytes", data.bytes()}, {"checksum", never_stored.checksum()}});
}

enum class Persistence { none, window_only, window_and_set_aside };

static void run_table(void (*kernel)(const float4*, const float4*, Rounds, float*), Persistence persistence) {
  const size_t largest_set_aside = device_attribute(cudaDevAttrMaxPersistingL2CacheSize);
  if (largest_set_aside == 0) return print_unsupported("this GPU has no persisting L2");
  const Rounds rounds{blocks_in_l2(0.125), blocks_in_l2(1.5)};
  DeviceArray<float4> table(size_t{rounds.table_blocks} * block_size);
  DeviceArray<float4> batches(size_t{table_rounds} * rounds.batch_blocks * block_size);
  DeviceArray<float> never_stored(1);
  const Stream stream = make_stream();

  size_t old_set_aside = 0;
  CHECK(cudaDeviceGetLimit(&old_set_aside, cudaLimitPersistingL2CacheSize));
  if (persistence != Persistence::none) {
    // Room for a copy of the table in each L2 partition, and some to spare.
    const size_t set_aside = persistence == Persistence::window_only ? 0 : 3 * table.bytes();
    CHECK(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, std::min(set_aside, largest_set_aside)));
    cudaStreamAttrValue attribute{};
    attribute.accessPolicyWindow = {table.data(), table.bytes(), 1, cudaAccessPropertyPersisting,
                                    cudaAccessPropertyStreaming};
    CHECK(cudaStreamSetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &attribute));
  }
  const unsigned blocks = table_rounds * (rounds.table_blocks + rounds.batch_blocks);
  kernel<<<blocks, block_size, 0, stream>>>(table, batches, rounds, never_stored);
  finish();
  CHECK(cudaCtxResetPersistingL2Cache());
  CHECK(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, old_set_aside));
  print({{"table_bytes", table.bytes()},
         {"batches_bytes", batches.bytes()},
         {"rounds", table_rounds},
         {"checksum", never_stored.checksum()}});
}

CASE(reread_small, "reads a quarter of L2's size twice") {
  run_reread(reread_small, 0.25, 1);
}
CASE(reread_near, "reads chunks of four fifths of L2's size twice") {
  // One chunk's hits depend on its physical pages. Over eight, that evens out.
  run_reread(reread_near, 0.8, 8);
}
CASE(reread_large, "reads four times L2's size twice") {
  run_reread(reread_large, 4, 1);
}
CASE(reread_chunked, "reread_large, finishing with each chunk while it is in L2") {
  run_reread(reread_chunked, 0.25, 16);
}
CASE(table_evicted, "reads a small table again after each large batch") {
  run_table(table_evicted, Persistence::none);
}
CASE(table_no_set_aside, "table_evicted, with a persisting window but no L2 set aside for it") {
  run_table(table_no_set_aside, Persistence::window_only);
}
CASE(table_persisting, "table_evicted, with the table kept in L2 by a persisting window") {
  run_table(table_persisting, Persistence::window_and_set_aside);
}
