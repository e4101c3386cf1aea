#include <fmt/format.h>

#include <map>
#include <set>

#include "profile/rank_list.h"
#include "report/findings/findings.h"

namespace dramlens::report {

std::optional<Finding> rules::shared_gpu(const Report& report) {
  struct Use {
    std::string host;
    std::set<int> ranks;
    std::set<std::string> visible;
  };
  std::map<std::string, Use> uses;  // by UUID
  for (const auto& [process, devices] : report.processes) {
    for (const Device& device : devices) {
      if (!process.rank || device.uuid.empty()) continue;
      Use& use = uses[device.uuid];
      use.host = process.host;
      use.ranks.insert(*process.rank);
      use.visible.insert(device.visible_uuids.begin(), device.visible_uuids.end());
    }
    // Ranks without a profile may be using the GPUs that look idle.
    if (!process.profiled_ranks.empty() || !report.missing_ranks.empty()) return std::nullopt;
  }
  for (auto& [uuid, use] : uses) {
    std::erase_if(use.visible, [&uses](const std::string& other) { return uses.contains(other); });
    if (use.ranks.size() < 2 || use.visible.empty()) continue;
    return Finding{
        "shared-gpu",
        fmt::format("Ranks {} all ran on one GPU of {}, while the job left idle {} more that they could see.",
                    format_rank_list({use.ranks.begin(), use.ranks.end()}), use.host, use.visible.size()),
        "Call cudaSetDevice with the rank's number on its host, or have the launcher give each rank its own GPU.", true,
        report.total_bytes()};
  }
  return std::nullopt;
}

}  // namespace dramlens::report
