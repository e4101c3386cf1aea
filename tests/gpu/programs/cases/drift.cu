// Kernels whose later launches move other bytes than their first ones. Each prints what all of them must move.
#include "tests/gpu/programs/bump.h"

using namespace samples;

namespace {

constexpr unsigned resident_blocks = 1024;

}  // namespace

__global__ void lengthening(uint4* data, size_t count) {
  for (size_t i = thread_index(); i < count; i += gridDim.x * blockDim.x) {
    uint4 words = data[i];
    bump(words.x);
    bump(words.y);
    bump(words.z);
    bump(words.w);
    data[i] = words;
  }
}
SEPARATE_CASE(lengthening, "one grid over an array that grows fivefold in 2,000 launches") {
  constexpr size_t launches = 2000;
  constexpr size_t first = 250 * mib / sizeof(uint4);
  constexpr size_t growth = 4 * first / launches;
  const DeviceArray<uint4> data(first + launches * growth, Contents::zeros);
  size_t elements = 0;
  for (size_t launch = 0; launch < launches; ++launch) {
    lengthening<<<resident_blocks, block_size>>>(data, first + launch * growth);
    elements += first + launch * growth;
    finish();
  }
  print({{"read", elements * sizeof(uint4)}, {"written", elements * sizeof(uint4)}, {"checksum", checksum(data, mib)}});
}

// Whatever `rows` is, it makes as many loads, and so lasts about as long.
__global__ void widening(const uint4* table, size_t loads, const size_t* rows, unsigned* nonzero) {
  const size_t last_row = *rows - 1;
  for (size_t i = thread_index(); i < loads; i += gridDim.x * blockDim.x) {
    const uint4 row = __ldcg(&table[i & last_row]);
    if (row.x + row.y + row.z + row.w != 0) ++*nonzero;
  }
}
SEPARATE_CASE(widening, "like launches that read a corner of a table, and later all of it") {
  constexpr size_t all_rows = 1024 * mib / sizeof(uint4);
  constexpr size_t launches_of_each = 90;
  const DeviceArray<uint4> table(all_rows, Contents::zeros);
  DeviceArray<size_t> rows(1, Contents::unset);
  const DeviceArray<unsigned> nonzero(1, Contents::zeros);
  size_t read = 0;
  for (const size_t reach : {all_rows / 256, all_rows}) {
    rows.upload(&reach);
    for (size_t launch = 0; launch < launches_of_each; ++launch)
      widening<<<resident_blocks, block_size>>>(table, all_rows, rows, nonzero);
    read += launches_of_each * reach * sizeof(uint4);
  }
  finish();
  print({{"read", read}, {"written", 0}, {"checksum", nonzero.checksum()}});
}
