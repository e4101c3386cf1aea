#pragma once

#include <cstdint>
#include <optional>

namespace dramlens::record {

// The bytes that a whole GPU moved in one sampling interval.
struct TrafficSample {
  int64_t start_unix_ns = 0;
  int64_t end_unix_ns = 0;
  float dram_read = 0;
  float dram_write = 0;
  std::optional<float> pcie_read;  // not every chip samples these
  std::optional<float> pcie_write;
};

}  // namespace dramlens::record
