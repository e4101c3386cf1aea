#include "record/study/copy_list.h"

#include <algorithm>
#include <numeric>

namespace dramlens::record {

CopyList::CopyList(Gpu& gpu, const std::vector<MemoryCopy>& copies) : m_gpu(&gpu), m_count(copies.size()) {
  if (copies.empty()) return;
  m_table = gpu.allocate_table(m_count * (sizeof(MemoryCopy) + sizeof(uint32_t)));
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

uint64_t CopyList::differing_bytes() const {
  const std::vector<uint64_t> bytes = differences();
  return std::reduce(bytes.begin(), bytes.end());
}

uint64_t bytes_in(const std::vector<MemoryCopy>& copies) {
  uint64_t bytes = 0;
  for (const MemoryCopy& copy : copies) bytes += copy.bytes;
  return bytes;
}

}  // namespace dramlens::record
