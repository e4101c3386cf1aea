// A write-back cache of sectors. It holds no data: it only decides what reaches DRAM.
#pragma once

#include <cstdint>
#include <vector>

namespace fake {

class L2 {
 public:
  struct Outcome {
    uint64_t misses = 0;
    uint64_t write_backs = 0;
  };

  explicit L2(uint64_t bytes);

  // A store fetches nothing, and stays dirty until it is evicted: on an H100, a kernel that stored 4 MiB wrote nothing
  // to DRAM, and a sweep after it wrote 4 MiB.
  Outcome access(uint64_t first_sector, uint64_t sectors, bool is_store, bool persists);
  // On an H100, persisting lines survived a sweep until cuCtxResetPersistingL2Cache.
  void demote_persisting_lines();

 private:
  uint64_t m_sets;
  std::vector<uint64_t> m_lines;  // set by set, the most recently used first
};

}  // namespace fake
