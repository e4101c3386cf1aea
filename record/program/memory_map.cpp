#include "record/program/memory_map.h"

#include <algorithm>

namespace dramlens::record {

std::pair<MemoryMap::Allocations::iterator, MemoryMap::Allocations::iterator> MemoryMap::overlapping(
    AddressRange range) {
  const Allocation* first = find(range.address);
  return {m_allocations.lower_bound(first != nullptr ? first->range.address : range.address),
          m_allocations.lower_bound(range.end())};
}

void MemoryMap::add(Allocation allocation) {
  if (allocation.range.bytes == 0) return;
  remove(allocation.range);
  const uint64_t address = allocation.range.address;
  if (allocation.kind != MemoryKind::host) m_tensors.allocated(allocation.range, allocation.name, allocation.scope);
  m_allocations.emplace(address, std::move(allocation));
}

void MemoryMap::remove(AddressRange range) {
  for (auto [entry, last] = overlapping(range); entry != last;) entry = erase(entry);
}

MemoryMap::Allocations::iterator MemoryMap::erase(Allocations::iterator entry) {
  m_tensors.freed(entry->second.range);
  return m_allocations.erase(entry);
}

void MemoryMap::change_kind(AddressRange range, MemoryKind from, MemoryKind to) {
  for (auto [entry, last] = overlapping(range); entry != last; ++entry) {
    if (entry->second.kind == from) entry->second.kind = to;
  }
}

AddressRange MemoryMap::span() const {
  if (m_allocations.empty()) return {};
  const uint64_t first = m_allocations.begin()->first;
  return {first, m_allocations.rbegin()->second.range.end() - first};
}

const Allocation* MemoryMap::find(uint64_t address) const {
  auto entry = m_allocations.upper_bound(address);
  if (entry == m_allocations.begin()) return nullptr;
  --entry;
  return entry->second.range.contains(address) ? &entry->second : nullptr;
}

AddressRange MemoryMap::extent(uint64_t address) const {
  const Allocation* last = find(address);
  if (last == nullptr) return {address, 0};
  while (last->is_mapping) {
    const Allocation* next = find(last->range.end());
    if (next == nullptr || !next->is_mapping || next->kind != last->kind) break;
    last = next;
  }
  return {address, last->range.end() - address};
}

bool MemoryMap::has(MemoryKind kind) const {
  return has([kind](const Allocation& allocation) { return allocation.kind == kind; });
}

std::vector<AddressRange> MemoryMap::writable_regions(int device, const void* context) const {
  std::vector<AddressRange> regions;
  for (const auto& [address, allocation] : m_allocations) {
    const MemoryKind kind = allocation.kind;
    const bool is_reachable = allocation.belongs_to(device, context);
    if (kind == MemoryKind::managed_variable ||
        (is_reachable && (kind == MemoryKind::device || kind == MemoryKind::variable))) {
      regions.push_back(allocation.range);
    }
  }
  return regions;
}

}  // namespace dramlens::record
