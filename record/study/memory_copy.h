#pragma once

#include <cstdint>

namespace dramlens::record {

// A stretch of device memory and its counterpart. Shared with the kernel that compares and copies them.
struct MemoryCopy {
  uint64_t to;
  uint64_t from;
  uint64_t bytes;
};

}  // namespace dramlens::record
