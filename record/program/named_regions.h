// The names that the program gives its memory with nvtxMemRegionsName. Any thread may call.
#pragma once

#include <optional>
#include <string>

#include "base/address_range.h"

namespace dramlens::record {

struct NamedRegion {
  AddressRange range;  // of 0 bytes if the program named a pointer without registering its size
  std::string name;
};

void register_region(AddressRange range);
void name_region(uint64_t address, std::string name);

std::optional<NamedRegion> named_region_at(uint64_t address);

// Those that start within `range`.
void forget_named_regions(AddressRange range);

}  // namespace dramlens::record
