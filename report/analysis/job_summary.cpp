#include "report/analysis/job_summary.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "profile/rank_list.h"

namespace dramlens::report {
namespace {

double median(std::vector<double> values) {
  const auto middle = values.begin() + static_cast<ptrdiff_t>(values.size() / 2);
  std::ranges::nth_element(values, middle);
  return *middle;
}

// `least` is a difference too small to matter.
void mark_by(std::vector<RankShare>& ranks, double least,
             const std::function<std::optional<double>(const RankShare&)>& figure) {
  std::vector<double> values;
  for (const RankShare& rank : ranks) {
    if (const auto value = figure(rank)) values.push_back(*value);
  }
  if (values.size() < 3) return;
  const double usual = median(values);
  for (double& value : values) value = std::abs(value - usual);
  const double limit = std::max({least, 0.25 * usual, 6 * median(values)});
  for (RankShare& rank : ranks) rank.outlier |= std::abs(figure(rank).value_or(usual) - usual) > limit;
}

}  // namespace

void mark_outliers(std::vector<RankShare>& ranks) {
  mark_by(ranks, 5000, [](const RankShare& rank) {
    return rank.total_ns > 0 ? std::optional(static_cast<double>(rank.total_ns) / rank.launches) : std::nullopt;
  });
  mark_by(ranks, 65536, &RankShare::dram_read);
  mark_by(ranks, 65536, &RankShare::dram_write);
}

void check_completeness(Report& report) {
  constexpr int most_ranks = 1 << 20;
  std::set<int> present;
  std::set<int> cut_short;
  const Process* of_job = nullptr;
  bool any_cut_short = false;
  for (const auto& [process, devices] : report.processes) {
    any_cut_short |= !process.complete;
    if (!process.rank) continue;
    present.insert(*process.rank);
    if (!process.complete) cut_short.insert(*process.rank);
    if (of_job == nullptr || process.world_size > of_job->world_size) of_job = &process;
  }
  if (of_job != nullptr) {
    const std::set<int> chosen(of_job->profiled_ranks.begin(), of_job->profiled_ranks.end());
    for (int rank = 0; rank < std::min(of_job->world_size.value_or(0), most_ranks); ++rank) {
      if (!present.contains(rank) && (chosen.empty() || chosen.contains(rank))) report.missing_ranks.push_back(rank);
    }
  }
  if (any_cut_short) {
    const std::string which =
        cut_short.empty() ? "A process" : "Rank " + format_rank_list({cut_short.begin(), cut_short.end()});
    report.notices.push_back(
        {"cut-short", which + " was cut short, or is still running: its last second of launches and its "
                              "last pass of counters may be missing."});
  }
  if (!report.missing_ranks.empty()) {
    report.notices.push_back(
        {"missing-ranks",
         fmt::format("There is no profile of rank {}. It used no GPU, was killed early, or wrote to another "
                     "folder; `dramlens report` takes several folders.",
                     format_rank_list(report.missing_ranks))});
  }
  report.complete &= !any_cut_short && report.missing_ranks.empty();
}

}  // namespace dramlens::report
