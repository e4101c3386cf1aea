// What a fake GPU counts. From dram_read on, they are bytes.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace fake {

constexpr uint64_t sector_bytes = 32;

enum class Tally {
  nothing,  // stays zero: for the counters of what is not modelled
  busy_ns,
  kernels_of_program,
  dram_read,
  dram_write,
  pcie_read,
  pcie_write,
  thread_loads,
  thread_stores,
  l2_reads,
  l2_writes,
  l2_read_misses,
  host_accesses,
  host_reads,
  peer_accesses,
  tagged_reads,
  tagged_writes,
  tagged_misses,
  count
};

class Tallies {
 public:
  uint64_t& operator[](Tally which) { return m_values[static_cast<size_t>(which)]; }
  uint64_t operator[](Tally which) const { return m_values[static_cast<size_t>(which)]; }

  Tallies operator-(const Tallies& earlier) const {
    Tallies difference = *this;
    for (size_t i = 0; i < m_values.size(); ++i) difference.m_values[i] -= earlier.m_values[i];
    return difference;
  }

 private:
  std::array<uint64_t, static_cast<size_t>(Tally::count)> m_values{};
};

}  // namespace fake
