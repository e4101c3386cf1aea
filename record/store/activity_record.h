#pragma once

#include <cstdint>

#include "profile/profile.h"

namespace dramlens::record {

// When a kernel, copy or memset really ran.
struct ActivityRecord {
  const char* kernel_name = nullptr;  // null for a copy or memset
  uint32_t correlation = 0;
  uint32_t stream = 0;
  int device_ordinal = 0;
  uint64_t graph_node = 0;  // 0 outside graphs
  int64_t start_unix_ns = 0;
  int64_t end_unix_ns = 0;
  Dim3 grid{};
  Dim3 block{};
  uint32_t shared_bytes = 0;
  uint32_t registers = 0;
};

}  // namespace dramlens::record
