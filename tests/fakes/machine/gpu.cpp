#include "tests/fakes/machine/gpu.h"

#include <chrono>

#include "tests/fakes/machine/failure.h"
#include "tests/fakes/machine/quirks.h"

namespace fake {
namespace {

constexpr GpuModel small{"Synthetic GPU S", 64 << 10, 256, 4, uint64_t{4} << 30U};
constexpr GpuModel large{"Synthetic GPU L", 128 << 10, 512, 8, uint64_t{8} << 30U};

std::deque<Gpu> make_gpus() {
  std::deque<Gpu> made{{0, small}, {1, large}};
  if (has(Quirk::three_gpus)) made.push_back({2, small});
  return made;
}

}  // namespace

int memory_clock_khz() {
  return 1'000'000 / (has(Quirk::slow_memory) ? 64 : 1);
}

std::deque<Gpu>& gpus() {
  static auto& all = *new std::deque<Gpu>(make_gpus());
  return all;
}

Gpu& gpu_at(CUdevice ordinal) {
  require(ordinal >= 0 && ordinal < std::ssize(gpus()), CUDA_ERROR_INVALID_DEVICE);
  return gpus()[ordinal];
}

bool are_peers(const Gpu& one, const Gpu& other) {
  return one.ordinal + other.ordinal == 1;
}

int64_t now_ns() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

}  // namespace fake
