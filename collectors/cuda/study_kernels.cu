// The kernels that dramlens runs in the program's context.
#include "record/study/memory_copy.h"

using dramlens::record::MemoryCopy;

// Measures what a launch costs when it touches nothing.
extern "C" __global__ void dramlens_empty() {}

// Reading evicts dirty lines and leaves none. `sink` is null: it only keeps the loads alive.
extern "C" __global__ void dramlens_sweep(const uint4* data, uint64_t count, unsigned* sink) {
  unsigned seen = 0;
  const uint64_t step = uint64_t{gridDim.x} * blockDim.x;
  for (uint64_t i = uint64_t{blockIdx.x} * blockDim.x + threadIdx.x; i < count; i += step) seen |= __ldcg(data + i).x;
  if (seen == 0x5eed5eed && sink != nullptr) *sink = seen;
}

__device__ bool differ(uint4 a, uint4 b) {
  return a.x != b.x || a.y != b.y || a.z != b.z || a.w != b.w;
}

// Block (x, y) works on a share y of copies[x], a 32 B sector to a thread. With `changed` it counts the sectors that
// differ and writes nothing; without, it makes them equal.
extern "C" __global__ void dramlens_mirror(const MemoryCopy* copies, unsigned* changed) {
  const MemoryCopy copy = copies[blockIdx.x];
  const bool aligned = (copy.to | copy.from) % sizeof(uint4) == 0;
  const uint64_t step = uint64_t{gridDim.y} * blockDim.x * 32;
  unsigned sectors = 0;
  for (uint64_t at = (uint64_t{blockIdx.y} * blockDim.x + threadIdx.x) * 32; at < copy.bytes; at += step) {
    bool differs = false;
    if (aligned && at + 32 <= copy.bytes) {
      auto* to = reinterpret_cast<uint4*>(copy.to + at);
      const auto* from = reinterpret_cast<const uint4*>(copy.from + at);
      const uint4 low = from[0], high = from[1], old_low = to[0], old_high = to[1];
      differs = differ(low, old_low) || differ(high, old_high);
      if (differs && changed == nullptr) {
        to[0] = low;
        to[1] = high;
      }
    } else {
      auto* to = reinterpret_cast<unsigned char*>(copy.to);
      const auto* from = reinterpret_cast<const unsigned char*>(copy.from);
      for (uint64_t i = at; i < at + 32 && i < copy.bytes; ++i) {
        if (to[i] == from[i]) continue;
        differs = true;
        if (changed == nullptr) to[i] = from[i];
      }
    }
    sectors += differs;
  }
  if (changed != nullptr && sectors != 0) atomicAdd(changed + blockIdx.x, sectors);
}
