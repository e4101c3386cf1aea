#include "record/study/memory_history.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "record/study/survey.h"

namespace dramlens::record {

using std::views::values;

const MemoryHistory::Version& MemoryHistory::Segment::at(Moment moment) const {
  return *std::prev(std::ranges::upper_bound(versions, moment, {}, &Version::since));
}

const MemoryHistory::Region* MemoryHistory::region_at(const Regions& regions, uint64_t address) {
  const auto next = regions.upper_bound(address);
  const Region* before = next != regions.begin() ? &std::prev(next)->second : nullptr;
  return before != nullptr && before->range.contains(address) ? before : nullptr;
}

bool MemoryHistory::Unsaved::changed_while_dormant() const {
  const std::vector<Version>& versions = segment->versions;
  return !versions.empty() && versions.back().copy == 0 && versions.back().hash != hash;
}

bool MemoryHistory::doubts(uint64_t address) const {
  const Region* region = region_at(m_dormant, address);
  return region != nullptr && region->range.bytes >= m_huge_bytes && address - region->range.address >= segment_bytes;
}

bool MemoryHistory::can_doubt() const {
  return std::ranges::any_of(m_dormant | values,
                             [this](const Region& each) { return each.range.bytes >= m_huge_bytes; });
}

MemoryHistory::Reached MemoryHistory::dormant_at(const Addresses& addresses) const {
  Reached reached;
  if (!addresses) {
    std::ranges::copy(m_dormant | std::views::keys, std::back_inserter(reached.believed));
    return reached;
  }
  for (const uint64_t address : *addresses) {
    const Region* region = region_at(m_dormant, address);
    if (region == nullptr) continue;
    if (doubts(address)) {
      reached.doubted.insert(region->range.address);
    } else {
      reached.believed.push_back(region->range.address);
    }
  }
  return reached;
}

MemoryHistory::Outcome MemoryHistory::hash_doubted(std::vector<uint64_t>& pointed_into) {
  std::vector<Region*> regions;
  regions.reserve(m_doubted.size());
  for (const uint64_t address : m_doubted) regions.push_back(&m_dormant.at(address));
  std::vector<Unsaved> hashed;
  std::ranges::copy(find_unsaved(regions, hashed), std::back_inserter(pointed_into));
  return std::ranges::any_of(hashed, &Unsaved::changed_while_dormant) ? Outcome::dormant_changed : Outcome::saved;
}

MemoryHistory::Outcome MemoryHistory::check_doubted() {
  std::vector<uint64_t> pointed_into;
  const Outcome outcome = hash_doubted(pointed_into);
  m_doubted.clear();
  return outcome;
}

// New regions begin as dormant. Returns those that are small enough not to stay so.
std::vector<uint64_t> MemoryHistory::take_in(const std::vector<AddressRange>& regions) {
  std::vector<AddressRange> fresh;
  std::ranges::copy_if(regions, std::back_inserter(fresh), [this](const AddressRange& range) {
    return !m_awake.contains(range.address) && !m_dormant.contains(range.address);
  });
  std::ranges::sort(fresh, {}, &AddressRange::bytes);
  std::vector<uint64_t> small;
  for (const AddressRange& range : fresh) {
    Region& region = m_dormant[range.address] = {range};
    for (uint64_t at = range.address; at < range.end(); at += segment_bytes) {
      region.segments.push_back({{at, std::min(segment_bytes, range.end() - at)}});
    }
    if (range.bytes > m_awake_bytes_left) continue;
    m_awake_bytes_left -= range.bytes;
    small.push_back(range.address);
  }
  return small;
}

// Returns the dormant regions that these point into.
std::vector<uint64_t> MemoryHistory::find_unsaved(const std::vector<Region*>& regions, std::vector<Unsaved>& unsaved) {
  std::vector<AddressRange> parts;
  for (const Region* region : regions)
    std::ranges::transform(region->segments, std::back_inserter(parts), &Segment::range);
  std::vector<AddressRange> targets;
  std::ranges::transform(m_dormant | values, std::back_inserter(targets), &Region::range);
  const Survey found = survey(m_gpu, parts, targets);
  auto hash = found.hashes.begin();
  for (Region* region : regions) {
    for (Segment& segment : region->segments) {
      const bool is_saved = !segment.versions.empty() && segment.versions.back().copy != 0;
      if (!is_saved || segment.versions.back().hash != *hash) unsaved.push_back({&segment, *hash});
      ++hash;
    }
  }
  return found.pointed_into;
}

MemoryHistory::Outcome MemoryHistory::save(bool is_moment, std::vector<uint64_t> to_wake) {
  std::vector<Region*> regions;
  if (is_moment)
    std::ranges::transform(m_awake | values, std::back_inserter(regions), [](Region& each) { return &each; });
  // Waking must not take the room for the last moment, or no earlier one could be used.
  const bool spares_room = m_moments != 0 && !to_wake.empty();
  std::set<uint64_t> woken;
  std::vector<Unsaved> unsaved;
  // Memory may hold the addresses of further memory.
  while (!regions.empty() || !to_wake.empty()) {
    for (const uint64_t address : to_wake) {
      if (woken.insert(address).second) regions.push_back(&m_dormant.at(address));
    }
    to_wake = find_unsaved(std::exchange(regions, {}), unsaved);
  }
  if (std::ranges::any_of(unsaved, &Unsaved::changed_while_dormant)) return Outcome::dormant_changed;
  uint64_t last_moment = awake_bytes();
  for (const uint64_t address : woken) last_moment += m_dormant.at(address).range.bytes;
  if (!copy(unsaved, spares_room ? last_moment : 0)) return Outcome::no_room;
  for (const uint64_t address : woken) {
    m_awake.insert(m_dormant.extract(address));
    m_doubted.erase(address);
  }
  if (is_moment) m_now = m_moments++;
  return Outcome::saved;
}

bool MemoryHistory::copy(const std::vector<Unsaved>& unsaved, uint64_t bytes_left_free) {
  // A copy starts at the same place within a sector as its original.
  constexpr uint64_t sector = CopyList::sector_bytes;
  const auto room = [](const Unsaved& each) { return (each.segment->range.bytes / sector + 2) * sector; };
  uint64_t needed = 0;
  for (const Unsaved& each : unsaved) needed += room(each);
  if (needed == 0) return true;
  if (needed + bytes_left_free > m_gpu.spare_bytes()) return false;
  uint64_t next = m_blocks.emplace_back(m_gpu.allocate(needed))->address();
  std::vector<MemoryCopy> saves;
  for (const Unsaved& each : unsaved) {
    const AddressRange& range = each.segment->range;
    saves.push_back({next + range.address % sector, range.address, range.bytes});
    next += room(each);
  }
  const CopyList saving(m_gpu, saves);
  saving.run();
  m_gpu.finish();
  for (size_t i = 0; i < unsaved.size(); ++i) {
    std::vector<Version>& versions = unsaved[i].segment->versions;
    std::erase_if(versions, [](const Version& version) { return version.copy == 0; });
    versions.push_back({versions.empty() ? 0 : m_moments, unsaved[i].hash, saves[i].to});
  }
  return true;
}

MemoryHistory::Outcome MemoryHistory::mark(const std::vector<AddressRange>& regions, const Addresses& addresses,
                                           bool has_parts) {
  std::vector<uint64_t> to_wake = take_in(regions);
  Reached reached = dormant_at(addresses);
  std::ranges::copy(reached.believed, std::back_inserter(to_wake));
  if (has_parts) std::ranges::copy(std::exchange(reached.doubted, {}), std::back_inserter(to_wake));
  m_doubted = std::move(reached.doubted);
  Outcome outcome = hash_doubted(to_wake);
  if (outcome == Outcome::saved) outcome = save(true, std::move(to_wake));
  const auto is_new = [](const auto& entry) { return entry.second.segments.front().versions.empty(); };
  if (outcome != Outcome::saved) {
    m_doubted.clear();
    std::erase_if(m_dormant, is_new);
    return outcome;
  }
  std::vector<Region*> unhashed;
  for (auto& entry : m_dormant) {
    if (is_new(entry)) unhashed.push_back(&entry.second);
  }
  std::vector<Unsaved> hashed;
  find_unsaved(unhashed, hashed);
  for (const auto& [segment, hash] : hashed) segment->versions.push_back({.hash = hash});
  return outcome;
}

MemoryHistory::Outcome MemoryHistory::wake(const Addresses& addresses) {
  return save(false, dormant_at(addresses).believed);
}

MemoryHistory::Outcome MemoryHistory::mark_present() {
  if (!is_dormant_unchanged()) return Outcome::dormant_changed;
  const Outcome outcome = save(true, {});
  if (outcome == Outcome::saved) m_present = CopyList(m_gpu, part({0, UINT64_MAX}));
  return outcome;
}

bool MemoryHistory::is_dormant_unchanged() const {
  std::vector<AddressRange> parts;
  std::vector<uint64_t> hashes;
  for (const Region& region : m_dormant | values) {
    for (const Segment& segment : region.segments) {
      parts.push_back(segment.range);
      hashes.push_back(segment.versions.back().hash);
    }
  }
  return survey(m_gpu, parts).hashes == hashes;
}

void MemoryHistory::go_to(Moment moment) {
  const Moment from = std::exchange(m_now, moment);
  const auto [way, is_new] = m_ways.try_emplace({from, moment});
  if (is_new) {
    std::vector<MemoryCopy> copies;
    for (const Region& region : m_awake | values) {
      for (const Segment& segment : region.segments) {
        if (segment.at(from).copy != segment.at(moment).copy) copies.push_back(segment.copy_at(moment));
      }
    }
    way->second = CopyList(m_gpu, copies);
  }
  way->second.run();
}

std::vector<MemoryCopy> MemoryHistory::changed_segments() const {
  std::vector<AddressRange> parts;
  for (const Region& region : m_awake | values)
    std::ranges::transform(region.segments, std::back_inserter(parts), &Segment::range);
  const Survey found = survey(m_gpu, parts);
  std::vector<MemoryCopy> changed;
  auto hash = found.hashes.begin();
  for (const Region& region : m_awake | values) {
    for (const Segment& segment : region.segments) {
      if (segment.at(m_now).hash != *hash++) changed.push_back(segment.copy_at(m_now));
    }
  }
  return changed;
}

std::vector<MemoryCopy> MemoryHistory::whole_regions(const std::vector<MemoryCopy>& segments) const {
  std::vector<MemoryCopy> copies;
  for (const MemoryCopy& changed : segments) {
    if (!copies.empty() && copies.back().to >= changed.to) continue;
    for (const Segment& segment : region_at(m_awake, changed.to)->segments) copies.push_back(segment.copy_at(m_now));
  }
  return copies;
}

std::vector<MemoryCopy> MemoryHistory::part(AddressRange range) const {
  std::vector<MemoryCopy> copies;
  for (const Region& region : m_awake | values) {
    if (region.range.end() <= range.address || range.end() <= region.range.address) continue;
    for (const Segment& segment : region.segments) {
      const MemoryCopy whole = segment.copy_at(m_now);
      const uint64_t first = std::max(whole.to, range.address);
      const uint64_t last = std::min(segment.range.end(), range.end());
      if (first < last) copies.push_back({first, whole.from + (first - whole.to), last - first});
    }
  }
  return copies;
}

std::vector<AddressRange> MemoryHistory::allocated_in(AddressRange range) const {
  std::vector<AddressRange> found;
  for (const Regions* regions : {&m_awake, &m_dormant}) {
    for (const Region& region : *regions | values) {
      const uint64_t first = std::max(region.range.address, range.address);
      const uint64_t last = std::min(region.range.end(), range.end());
      if (first < last) found.push_back({first, last - first});
    }
  }
  return found;
}

uint64_t MemoryHistory::awake_bytes() const {
  uint64_t total = 0;
  for (const Region& region : m_awake | values) total += region.range.bytes;
  return total;
}

}  // namespace dramlens::record
