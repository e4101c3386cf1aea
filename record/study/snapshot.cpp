#include "record/study/snapshot.h"

#include <algorithm>
#include <numeric>

namespace dramlens::record {
namespace {

constexpr uint64_t sector_bytes = 32;

}  // namespace

CopyList::CopyList(Gpu& gpu, const std::vector<MemoryCopy>& copies) : m_gpu(&gpu), m_count(copies.size()) {
  if (copies.empty()) return;
  m_table = gpu.allocate(m_count * (sizeof(MemoryCopy) + sizeof(uint32_t)));
  gpu.upload(m_table->address(), std::as_bytes(std::span(copies)));
}

void CopyList::run() const {
  if (m_count != 0) m_gpu->mirror(m_table->address(), m_count, 0);
}

std::vector<uint64_t> CopyList::differences() const {
  if (m_count == 0) return {};
  std::vector<uint32_t> sectors(m_count);
  const uint64_t counts = m_table->address() + m_count * sizeof(MemoryCopy);
  m_gpu->upload(counts, std::as_bytes(std::span(sectors)));
  m_gpu->mirror(m_table->address(), m_count, counts);
  m_gpu->download(counts, std::as_writable_bytes(std::span(sectors)));
  std::vector<uint64_t> bytes(m_count);
  std::ranges::transform(sectors, bytes.begin(), [](uint64_t count) { return count * sector_bytes; });
  return bytes;
}

std::optional<Snapshot> Snapshot::take(Gpu& gpu, const std::vector<AddressRange>& regions, const Snapshot* base) {
  Snapshot snapshot(gpu, regions);
  for (const AddressRange& region : regions) {
    for (uint64_t at = region.address; at < region.end(); at += segment_bytes) {
      snapshot.m_segments.push_back({at, 0, std::min(segment_bytes, region.end() - at)});
    }
  }
  if (base != nullptr) snapshot.share_unchanged(*base);

  // A copy starts at the same place within a sector as its original.
  const auto room = [](const MemoryCopy& segment) { return (segment.bytes / sector_bytes + 2) * sector_bytes; };
  uint64_t needed = 0;
  for (const MemoryCopy& segment : snapshot.m_segments) needed += segment.from == 0 ? room(segment) : 0;
  if (needed != 0) {
    if (needed > gpu.spare_bytes()) return std::nullopt;
    snapshot.m_blocks.push_back(gpu.allocate(needed));
    uint64_t next = snapshot.m_blocks.back()->address();
    std::vector<MemoryCopy> saves;
    for (MemoryCopy& segment : snapshot.m_segments) {
      if (segment.from != 0) continue;
      segment.from = next + segment.to % sector_bytes;
      next += room(segment);
      saves.push_back({segment.from, segment.to, segment.bytes});
    }
    const CopyList saving(gpu, saves);
    saving.run();
    gpu.finish();
  }
  snapshot.m_all = CopyList(gpu, snapshot.m_segments);
  return snapshot;
}

void Snapshot::share_unchanged(const Snapshot& base) {
  const std::vector<uint64_t> differences = base.m_all.differences();
  for (MemoryCopy& segment : m_segments) {
    const auto old = std::ranges::lower_bound(base.m_segments, segment.to, {}, &MemoryCopy::to);
    const bool is_same = old != base.m_segments.end() && old->to == segment.to && old->bytes == segment.bytes;
    if (is_same && differences[old - base.m_segments.begin()] == 0) segment.from = old->from;
  }
  m_blocks = base.m_blocks;
}

Snapshot::Changes Snapshot::changes() const {
  const std::vector<uint64_t> differences = m_all.differences();
  Changes changes;
  std::vector<MemoryCopy> segments;
  std::vector<MemoryCopy> allocations;
  size_t next = 0;
  for (const AddressRange& region : m_regions) {
    const size_t first = next;
    const size_t changed_before = segments.size();
    for (; next < m_segments.size() && region.contains(m_segments[next].to); ++next) {
      if (differences[next] != 0) segments.push_back(m_segments[next]);
      changes.bytes += differences[next];
    }
    if (segments.size() == changed_before) continue;
    allocations.insert(allocations.end(), m_segments.data() + first, m_segments.data() + next);
  }
  changes.segments = CopyList(*m_gpu, segments);
  changes.allocations = CopyList(*m_gpu, allocations);
  return changes;
}

uint64_t Snapshot::changed_bytes(AddressRange range) const {
  std::vector<MemoryCopy> parts;
  for (const MemoryCopy& segment : m_segments) {
    const uint64_t first = std::max(segment.to, range.address);
    const uint64_t last = std::min(segment.to + segment.bytes, range.end());
    if (first < last) parts.push_back({first, segment.from + (first - segment.to), last - first});
  }
  const std::vector<uint64_t> differences = CopyList(*m_gpu, parts).differences();
  return std::reduce(differences.begin(), differences.end());
}

uint64_t Snapshot::bytes() const {
  uint64_t total = 0;
  for (const AddressRange& region : m_regions) total += region.bytes;
  return total;
}

}  // namespace dramlens::record
