#include "record/store/timeline.h"

#include <algorithm>
#include <utility>

namespace dramlens::record {

void Timeline::add(const Bucket& piece) {
  const int64_t start_ns = std::max<int64_t>(piece.start_ns, 0);
  while (start_ns / m_width_ns >= static_cast<int64_t>(max_buckets)) {
    m_width_ns *= 2;
    for (const Bucket& narrow : std::exchange(m_buckets, {})) {
      if (narrow.device != 0) add(narrow);
    }
  }
  const auto index = static_cast<size_t>(start_ns / m_width_ns);
  if (index >= m_buckets.size()) m_buckets.resize(index + 1);
  Bucket& bucket = m_buckets[index];
  bucket.device = piece.device;
  bucket.sampled = piece.sampled;
  bucket.start_ns = start_ns / m_width_ns * m_width_ns;
  bucket.duration_ns = m_width_ns;
  bucket.launches += piece.launches;
  bucket.dram_read += piece.dram_read;
  bucket.dram_write += piece.dram_write;
  if (piece.pcie_read) bucket.pcie_read = bucket.pcie_read.value_or(0) + *piece.pcie_read;
  if (piece.pcie_write) bucket.pcie_write = bucket.pcie_write.value_or(0) + *piece.pcie_write;
}

void Timeline::append_to(std::vector<Bucket>& buckets) const {
  std::ranges::copy_if(m_buckets, std::back_inserter(buckets), [](const Bucket& bucket) { return bucket.device != 0; });
}

}  // namespace dramlens::record
