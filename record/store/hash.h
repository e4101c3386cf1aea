#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "profile/profile.h"

namespace dramlens::record {

// A running 64-bit hash: Hash().add(name).add(grid).value.
struct Hash {
  uint64_t value = 0x9e3779b97f4a7c15;

  Hash& add(uint64_t word) {
    value = (value ^ word) * 0xff51afd7ed558ccd;
    value ^= value >> 32U;
    return *this;
  }
  Hash& add(std::string_view text) { return add(std::hash<std::string_view>()(text)); }
  Hash& add(const Dim3& size) { return add(uint64_t{size[0]} << 32U | size[1]).add(size[2]); }
};

}  // namespace dramlens::record
