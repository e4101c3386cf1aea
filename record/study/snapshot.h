// A copy of the program's device memory, on the device. All of it needs an idle GPU.
#pragma once

#include <optional>
#include <vector>

#include "record/study/gpu.h"

namespace dramlens::record {

// Copies whose list is on the device, so that repeating them costs one launch.
class CopyList {
 public:
  CopyList() = default;
  CopyList(Gpu& gpu, const std::vector<MemoryCopy>& copies);

  // Enqueues them. Only sectors that differ are written.
  void run() const;
  // For each copy, the bytes in sectors that differ.
  std::vector<uint64_t> differences() const;

 private:
  Gpu* m_gpu = nullptr;
  size_t m_count = 0;
  std::unique_ptr<Block> m_table;  // the copies, then a count for each
};

class Snapshot {
 public:
  static constexpr uint64_t segment_bytes = uint64_t{2} << 20U;

  struct Changes {
    uint64_t bytes = 0;
    CopyList segments;     // restores what changed
    CopyList allocations;  // and the rest of those regions, in case another run writes elsewhere in them
  };

  // Shares with `base`, unless that is null, the segments that have not changed since. Nothing if it does not fit.
  static std::optional<Snapshot> take(Gpu& gpu, const std::vector<AddressRange>& regions, const Snapshot* base);

  void restore() const { m_all.run(); }
  Changes changes() const;
  uint64_t changed_bytes(AddressRange range) const;
  const std::vector<AddressRange>& regions() const { return m_regions; }
  uint64_t bytes() const;

 private:
  Snapshot(Gpu& gpu, std::vector<AddressRange> regions) : m_gpu(&gpu), m_regions(std::move(regions)) {}

  void share_unchanged(const Snapshot& base);

  Gpu* m_gpu;
  std::vector<AddressRange> m_regions;
  std::vector<MemoryCopy> m_segments;  // from the copy to the program's memory, by address
  std::vector<std::shared_ptr<Block>> m_blocks;
  CopyList m_all;
};

}  // namespace dramlens::record
