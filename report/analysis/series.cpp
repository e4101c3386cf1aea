#include "report/analysis/series.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "profile/series.h"

namespace dramlens::report {
namespace {

using EntriesByBlocks = std::map<uint64_t, std::vector<size_t>>;

void mark_if_series(EntriesByBlocks::const_iterator begin, EntriesByBlocks::const_iterator end,
                    std::vector<KernelReport>& kernels) {
  if (static_cast<size_t>(std::distance(begin, end)) <= grids_before_series) return;
  std::vector<size_t> members;
  for (auto grid = begin; grid != end; ++grid) members.insert(members.end(), grid->second.begin(), grid->second.end());
  const size_t first = std::ranges::min(members);
  for (const size_t member : members) kernels[member].series = first;
}

}  // namespace

void mark_series(std::vector<KernelReport>& kernels) {
  std::map<std::tuple<size_t, std::string_view, std::string_view, Dim3>, EntriesByBlocks> by_place;
  for (size_t index = 0; index < kernels.size(); ++index) {
    const KernelReport& entry = kernels[index];
    if (entry.kind != WorkKind::kernel || !entry.graph.empty()) continue;
    by_place[{entry.gpu_model, entry.name, entry.call_site, entry.block}][blocks_in(entry.grid)].push_back(index);
  }
  const auto is_gap = [](const auto& grid, const auto& next) { return !is_drift(grid.first, next.first); };
  for (const auto& [place, grids] : by_place) {
    for (auto begin = grids.begin(); begin != grids.end();) {
      auto end = std::adjacent_find(begin, grids.end(), is_gap);
      if (end != grids.end()) ++end;
      mark_if_series(begin, end, kernels);
      begin = end;
    }
  }
}

}  // namespace dramlens::report
