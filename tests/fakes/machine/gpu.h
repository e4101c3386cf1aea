// The synthetic GPUs. Their L2s are tiny, so that a test's data can be several times as large and still be quick.
#pragma once

#include <cuda.h>

#include <deque>
#include <optional>

#include "tests/fakes/machine/l2.h"
#include "tests/fakes/machine/tallies.h"

namespace fake {

int memory_clock_khz();

struct GpuModel {
  const char* name;
  int l2_bytes;
  int bus_bits;
  int sm_count;
  uint64_t memory_bytes;

  // Two transfers in each cycle.
  uint64_t peak_bytes_a_ns() const { return uint64_t{2} * bus_bits / 8 * memory_clock_khz() / 1'000'000; }
};

// The traffic of one piece of work, spread evenly over its time.
struct Burst {
  int64_t start_ns;
  int64_t end_ns;
  Tallies traffic;
};

struct Gpu {
  int ordinal;
  GpuModel model;
  L2 l2{static_cast<uint64_t>(model.l2_bytes)};
  Tallies tallies;
  uint64_t used_bytes = 0;
  int64_t busy_until_ns = 0;
  int64_t prompt_until_ns = 0;              // the same, had the host acted out all work at once
  std::optional<std::deque<Burst>> bursts;  // kept while the GPU is sampled
};

std::deque<Gpu>& gpus();
// Refuses an ordinal that does not exist.
Gpu& gpu_at(CUdevice ordinal);
bool are_peers(const Gpu& one, const Gpu& other);

// Nanoseconds since 1970, as in CUPTI's records on Linux.
int64_t now_ns();

}  // namespace fake
