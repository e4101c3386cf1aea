// The work of most cases. Running it once too often, or losing a run, changes the checksum.
#pragma once

#include "samples/support/cases.h"
#include "samples/support/device_array.h"
#include "tests/gpu/programs/evict_l2.h"

// Each case has a kernel of its own name, by which the tests find it in the report.
#define BUMP_KERNEL(name)                \
  __global__ void name(unsigned* data) { \
    bump(data[samples::thread_index()]); \
  }

constexpr size_t bump_bytes = samples::mib;
constexpr size_t bump_words = bump_bytes / sizeof(unsigned);
constexpr unsigned bump_blocks = bump_words / samples::block_size;
constexpr unsigned bump_launches = 4;

using BumpKernel = void (*)(unsigned*);

__device__ inline void bump(unsigned& word) {
  word = 3 * word + 1;
}

inline void launch_bump(BumpKernel kernel, unsigned* data, cudaStream_t stream = nullptr) {
  kernel<<<bump_blocks, samples::block_size, 0, stream>>>(data);
}

template <class Launch>
void repeat_launch(Launch launch) {
  for (unsigned i = 0; i < bump_launches; ++i) {
    evict_l2_if_asked();
    launch();
  }
}

inline size_t free_memory() {
  size_t free = 0;
  size_t total = 0;
  CHECK(cudaMemGetInfo(&free, &total));
  return free;
}

inline void print_bumped(const void* data, unsigned launches = bump_launches) {
  samples::finish();
  samples::print({{"bytes", bump_bytes}, {"launches", launches}, {"checksum", samples::checksum(data, bump_bytes)}});
}

// Fills `memory`, launches `kernel` on it a few times, and prints the case's line.
inline void run_bump(BumpKernel kernel, void* memory) {
  samples::fill_with_noise(memory, bump_bytes);
  repeat_launch([&] { launch_bump(kernel, static_cast<unsigned*>(memory)); });
  print_bumped(memory);
}

inline void run_bump(BumpKernel kernel) {
  const samples::DeviceArray<unsigned> data(bump_words, samples::Contents::unset);
  run_bump(kernel, data);
}
