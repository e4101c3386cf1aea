// Which members of a series get a full study. The others get their cold reads and writes alone.
#pragma once

#include <set>
#include <unordered_map>

#include "profile/series.h"
#include "record/study/work.h"

namespace dramlens::record {

class SeriesStudies {
 public:
  // The first few grids do, and then each that is far from all of those studied so far.
  bool admit(const SeriesMember& member) {
    std::set<uint64_t>& studied = m_studied_blocks[member.series];
    const bool is_near = std::ranges::any_of(studied, [&](uint64_t blocks) { return is_drift(blocks, member.blocks); });
    if (is_near && studied.size() >= grids_before_series && !studied.contains(member.blocks)) return false;
    studied.insert(member.blocks);
    return true;
  }

 private:
  std::unordered_map<uint64_t, std::set<uint64_t>> m_studied_blocks;
};

}  // namespace dramlens::record
