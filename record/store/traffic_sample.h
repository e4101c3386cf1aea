#pragma once

#include <cstdint>

namespace dramlens::record {

// The bytes that a whole GPU moved in one sampling interval.
struct TrafficSample {
  int64_t start_unix_ns = 0;
  int64_t end_unix_ns = 0;
  float dram_read = 0;
  float dram_write = 0;
  float pcie_read = 0;
  float pcie_write = 0;
};

}  // namespace dramlens::record
