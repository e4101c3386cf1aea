// Cases about what the report says, rather than about what is safe.
#include <algorithm>
#include <vector>

#include "tests/gpu/programs/bump.h"

using namespace samples;

__global__ void count_up(float* counters) {
  counters[thread_index()] += 1;
}
CASE(count_up, "a[i] += 1, launched 1,000 times") {
  constexpr unsigned launches = 1000;
  std::vector<float> host(4096);
  const DeviceArray<float> counters(host.size(), Contents::zeros);
  for (unsigned launch = 0; launch < launches; ++launch) count_up<<<blocks_for(host.size()), block_size>>>(counters);
  CHECK(cudaMemcpy(host.data(), counters, counters.bytes(), cudaMemcpyDeviceToHost));
  const auto [lowest, highest] = std::minmax_element(host.begin(), host.end());
  print({{"launches", launches}, {"lowest", uint64_t(*lowest)}, {"highest", uint64_t(*highest)}});
}

__global__ void long_stream(uint4* data) {
  uint4 words = data[thread_index()];
  bump(words.x);
  bump(words.y);
  bump(words.z);
  bump(words.w);
  data[thread_index()] = words;
}
CASE(long_stream, "changes 2 GiB in place, which takes many sampling intervals") {
  constexpr size_t count = 2048 * mib / sizeof(uint4);
  constexpr unsigned launches = 10;
  const DeviceArray<uint4> data(count, Contents::zeros);
  for (unsigned launch = 0; launch < launches; ++launch) long_stream<<<blocks_for(count), block_size>>>(data);
  finish();
  print({{"bytes", data.bytes()}, {"launches", launches}, {"checksum", checksum(data, mib)}});
}

__global__ void two_sizes(unsigned* data, size_t words) {
  for (size_t i = thread_index(); i < words; i += gridDim.x * blockDim.x) bump(data[i]);
}
CASE(two_sizes, "one kernel and one grid, over a small and a large array in turn") {
  constexpr size_t large_words = 64 * bump_words;
  const DeviceArray<unsigned> data(large_words);
  for (unsigned launch = 0; launch < bump_launches; ++launch) {
    two_sizes<<<bump_blocks, block_size>>>(data, bump_words);
    two_sizes<<<bump_blocks, block_size>>>(data, large_words);
  }
  finish();
  print({{"small_bytes", bump_bytes},
         {"large_bytes", data.bytes()},
         {"launches", bump_launches},
         {"checksum", data.checksum()}});
}

struct Operands {
  int offset;
  const unsigned* in;
  unsigned* out;
};
__global__ void struct_in_pool(Operands operands) {
  const size_t i = thread_index();
  operands.out[i] = operands.in[i] + operands.in[bump_words + i] + operands.offset;
}
CASE(struct_in_pool, "two pointers in a struct, both into one large allocation") {
  const DeviceArray<unsigned> pool(32 * bump_words);
  struct_in_pool<<<bump_blocks, block_size>>>({1, pool + 4 * bump_words, pool + 16 * bump_words});
  finish();
  print({{"read_bytes", 2 * bump_bytes}, {"written_bytes", bump_bytes}, {"checksum", pool.checksum()}});
}

__global__ void sparse_lookup(const unsigned* table, size_t gap, unsigned* out) {
  out[thread_index()] = table[thread_index() * gap];
}
CASE(sparse_lookup, "one word in every 128 KiB of a table that is far larger than a window") {
  constexpr size_t words = 512 * bump_words;
  constexpr unsigned lookups = 4096;
  const DeviceArray<unsigned> table(words);
  const DeviceArray<unsigned> found(lookups);
  sparse_lookup<<<lookups / block_size, block_size>>>(table, words / lookups, found);
  finish();
  print({{"lookups", lookups}, {"checksum", found.checksum()}});
}

BUMP_KERNEL(beside_copy)
CASE(beside_copy, "a kernel launched while another stream copies to the host") {
  const DeviceArray<unsigned> source(64 * bump_words);
  const auto host = mapped_host_array<unsigned>(64 * bump_words);
  const DeviceArray<unsigned> data(bump_words);
  const Stream copying = make_stream();
  const Stream computing = make_stream();
  for (unsigned launch = 0; launch < bump_launches; ++launch) {
    CHECK(cudaMemcpyAsync(host, source, source.bytes(), cudaMemcpyDeviceToHost, copying));
    launch_bump(beside_copy, data, computing);
    finish();
  }
  print({{"bytes", bump_bytes},
         {"copy_bytes", source.bytes()},
         {"launches", bump_launches},
         {"checksum", data.checksum()}});
}
