// A series is one kernel, launched from one place with a grid that drifts: a growing cache, or padded batches.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "profile/profile.h"

namespace dramlens {

// So many grids are no series yet.
inline constexpr size_t grids_before_series = 8;

inline uint64_t blocks_in(const Dim3& grid) {
  return uint64_t{grid[0]} * grid[1] * grid[2];
}

// A sweep over sizes takes larger strides than this.
inline bool is_drift(uint64_t blocks, uint64_t other_blocks) {
  const auto [fewer, more] = std::minmax(blocks, other_blocks);
  return more - fewer <= std::max<uint64_t>(1, fewer / 4);
}

}  // namespace dramlens
