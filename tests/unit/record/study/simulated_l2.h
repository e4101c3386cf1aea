// A write-back cache of sectors that evicts the least recently used. It holds no data, only what DRAM would count.
#pragma once

#include <cstdint>
#include <list>
#include <unordered_map>

namespace dramlens::record {

class SimulatedL2 {
 public:
  static constexpr uint64_t sector_bytes = 32;

  explicit SimulatedL2(uint64_t bytes) : m_capacity(bytes / sector_bytes) {}

  // True for a hit. A store covers its whole sector, so it fetches nothing.
  bool access(uint64_t address, bool is_store) {
    const auto [place, is_miss] = m_places.try_emplace(address / sector_bytes);
    if (is_miss) {
      if (!is_store) m_dram_read += sector_bytes;
      m_lines.push_front({place->first, false});
    } else {
      m_lines.splice(m_lines.begin(), m_lines, place->second);
    }
    place->second = m_lines.begin();
    m_lines.front().is_dirty |= is_store;
    if (m_lines.size() > m_capacity) evict_oldest();
    return !is_miss;
  }

  // What reading twice its size of other memory does.
  void sweep() {
    while (!m_lines.empty()) evict_oldest();
    m_dram_read += 2 * m_capacity * sector_bytes;
  }

  uint64_t dram_read() const { return m_dram_read; }
  uint64_t dram_written() const { return m_dram_written; }

 private:
  struct Line {
    uint64_t sector;
    bool is_dirty;
  };

  void evict_oldest() {
    if (m_lines.back().is_dirty) m_dram_written += sector_bytes;
    m_places.erase(m_lines.back().sector);
    m_lines.pop_back();
  }

  uint64_t m_capacity;
  std::list<Line> m_lines;  // the latest first
  std::unordered_map<uint64_t, std::list<Line>::iterator> m_places;
  uint64_t m_dram_read = 0;
  uint64_t m_dram_written = 0;
};

}  // namespace dramlens::record
