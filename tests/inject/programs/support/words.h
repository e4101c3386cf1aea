// The programs' data: arrays of words that start equal and must end equal.
#pragma once

#include "tests/fakes/kernels/grid_loop.h"
#include "tests/inject/programs/support/handles.h"

namespace programs {

// Four times the L2 of the first fake GPU, and twice the second's.
constexpr uint64_t usual_words = fake::variable_words;
constexpr uint64_t usual_bytes = usual_words * sizeof(unsigned);

// Waits for the GPU.
void set_words(CUdeviceptr address, unsigned value, uint64_t count = usual_words);
// Waits for the GPU, and prints "LABEL: VALUE", or "LABEL: LOWEST to HIGHEST" if they differ.
void print_words(const char* label, CUdeviceptr address, uint64_t count = usual_words);

struct Words : DeviceMemory {
  explicit Words(unsigned value = 0, uint64_t count = usual_words);
};

// Zeros in pinned host memory, which kernels can reach.
struct HostWords : HostMemory {
  explicit HostWords(uint64_t count = usual_words);
  CUdeviceptr address() const { return reinterpret_cast<CUdeviceptr>(static_cast<void*>(*this)); }
};

struct Flag : HostWords {
  Flag() : HostWords(1) {}
  void raise() const;
};

// The argument of the kernel bump_described.
struct Description : DeviceMemory {
  explicit Description(CUdeviceptr data, uint64_t count = usual_words);
  void change(CUdeviceptr data, uint64_t count) const;
};

}  // namespace programs
