// The right to a GPU's counters, which one object in one process has at a time.
#pragma once

#include "tests/fakes/machine/gpu.h"

namespace fake {

class CounterClaim {
 public:
  // Refuses with HARDWARE_BUSY, as CUPTI 13.0 does while another process holds the counters.
  explicit CounterClaim(const Gpu& gpu);
  ~CounterClaim();
  CounterClaim(const CounterClaim&) = delete;
  CounterClaim& operator=(const CounterClaim&) = delete;

 private:
  int m_ordinal;
  int m_lock_file = -1;
};

}  // namespace fake
