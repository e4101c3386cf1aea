#include "record/program/named_regions.h"

#include <map>
#include <mutex>

namespace dramlens::record {
namespace {

struct Regions {
  std::mutex mutex;
  std::map<uint64_t, NamedRegion> by_address;
};

Regions& regions() {
  static auto& state = *new Regions();
  return state;
}

}  // namespace

void register_region(AddressRange range) {
  const std::lock_guard lock(regions().mutex);
  regions().by_address[range.address] = {range, ""};
}

void name_region(uint64_t address, std::string name) {
  const std::lock_guard lock(regions().mutex);
  NamedRegion& region = regions().by_address[address];
  region.range.address = address;
  region.name = std::move(name);
}

std::optional<NamedRegion> named_region_at(uint64_t address) {
  const std::lock_guard lock(regions().mutex);
  const auto after = regions().by_address.upper_bound(address);
  if (after == regions().by_address.begin()) return std::nullopt;
  const auto& [start, region] = *std::prev(after);
  return start == address || region.range.contains(address) ? std::optional(region) : std::nullopt;
}

void forget_named_regions(AddressRange range) {
  const std::lock_guard lock(regions().mutex);
  auto& all = regions().by_address;
  all.erase(all.lower_bound(range.address), all.lower_bound(range.end()));
}

}  // namespace dramlens::record
