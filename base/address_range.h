#pragma once

#include <cstdint>

namespace dramlens {

struct AddressRange {
  uint64_t address = 0;
  uint64_t bytes = 0;

  uint64_t end() const { return address + bytes; }
  bool contains(uint64_t at) const { return at - address < bytes; }
  bool operator==(const AddressRange&) const = default;
};

}  // namespace dramlens
