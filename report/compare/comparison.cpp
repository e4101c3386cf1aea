#include "report/compare/comparison.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <stdexcept>

#include "report/compare/figures.h"
#include "report/compare/groups.h"
#include "report/compare/totals.h"
#include "report/short_names.h"

namespace dramlens::report {
namespace {

// One that is not known could hold anything.
double largest_l2(const Report& report) {
  double largest = 0;
  for (const GpuModelReport& gpu : report.gpu_models) {
    largest = std::max(largest, gpu.model.l2_bytes > 0 ? static_cast<double>(gpu.model.l2_bytes) : HUGE_VAL);
  }
  return largest;
}

void compare_entries(const std::vector<KernelReport>& old_entries, const std::vector<KernelReport>& new_entries,
                     const std::vector<UserPair>& pairs, double l2_bytes, std::vector<ComparedEntry>& compared) {
  const auto members = [](const std::vector<KernelReport>& entries, const std::vector<size_t>& chosen) {
    std::vector<Member> found;
    found.reserve(chosen.size());
    for (const size_t i : chosen) found.push_back({&entries[i], entries[i].launches, entries[i].total_ns});
    return found;
  };
  const auto label = [](const std::vector<std::string>& labels, const std::vector<size_t>& chosen) {
    if (chosen.size() > 1) return fmt::format("{} and {} more", labels[chosen[0]], chosen.size() - 1);
    return chosen.empty() ? std::string() : labels[chosen[0]];
  };
  const std::vector<std::string> old_labels = entry_labels(old_entries);
  const std::vector<std::string> new_labels = entry_labels(new_entries);
  for (const Match& match : match_entries(old_entries, new_entries, pairs, UnlikeSplits::match_whole)) {
    compared.push_back(compare_groups(members(old_entries, match.old_entries), label(old_labels, match.old_entries),
                                      members(new_entries, match.new_entries), label(new_labels, match.new_entries),
                                      match.old_entries.size() <= 1 && match.new_entries.size() <= 1, l2_bytes));
    compared.back().matched_by = match.how;
  }
}

std::vector<ComparedEntry> compare_ranges(const Report& old_report, const Report& new_report, double l2_bytes) {
  std::map<std::string, std::array<std::vector<Member>, 2>> ranges;
  for (size_t side = 0; side < 2; ++side) {
    const Report& report = side == 0 ? old_report : new_report;
    for (const KernelReport* entry : summable_entries(report.kernels, report)) {
      for (const NvtxShare& share : entry->nvtx)
        ranges[share.path][side].push_back({entry, share.launches, share.total_ns});
    }
  }
  if (ranges.empty() || ranges.rbegin()->first.empty()) {
    throw std::runtime_error("--by-nvtx: neither run has a kernel inside an NVTX range.");
  }
  std::vector<ComparedEntry> compared;
  for (const auto& [path, members] : ranges) {
    const std::string label = path.empty() ? "(outside any range)" : path;
    compared.push_back(compare_groups(members[0], members[0].empty() ? "" : label, members[1],
                                      members[1].empty() ? "" : label, false, l2_bytes));
    if (!members[0].empty() && !members[1].empty()) compared.back().matched_by = "nvtx";
  }
  return compared;
}

std::vector<Member> all_kernels(const Report& report) {
  std::vector<Member> members;
  for (const KernelReport* entry : summable_entries(report.kernels, report))
    members.push_back({entry, entry->launches, entry->total_ns});
  return members;
}

std::vector<std::string> warnings_about(const Report& old_report, const Report& new_report) {
  std::vector<std::string> warnings;
  const auto differ = [&](const char* what, const std::string& before, const std::string& after) {
    if (before != after) warnings.push_back(fmt::format("The runs differ in {}: {} and {}.", what, before, after));
  };
  for (const auto& [side, report] : {std::pair{"old", &old_report}, {"new", &new_report}}) {
    if (!report->complete) warnings.push_back(fmt::format("The {} recording is incomplete.", side));
    if (report->totals_omit.empty()) continue;
    warnings.push_back(fmt::format("Total bytes are not compared: the {} run has {}.", side, report->totals_omit));
  }
  if (old_report.processes.empty() || new_report.processes.empty()) return warnings;
  const ProcessReport& before = old_report.processes.front();
  const ProcessReport& after = new_report.processes.front();
  differ("their number of processes", std::to_string(old_report.processes.size()),
         std::to_string(new_report.processes.size()));
  differ("mode", before.process.mode, after.process.mode);
  if (!before.devices.empty() && !after.devices.empty()) differ("GPU", before.devices[0].name, after.devices[0].name);
  return warnings;
}

}  // namespace

const char* to_string(Outcome outcome) {
  constexpr std::array names{"changed", "added", "removed", "unchanged"};
  return names.at(static_cast<size_t>(outcome));
}

Comparison compare_reports(const Report& old_report, const Report& new_report, const CompareOptions& options) {
  Comparison comparison;
  comparison.warnings = warnings_about(old_report, new_report);
  for (const Notice& notice : old_report.notices) comparison.old_caveats.push_back(notice.text);
  for (const Notice& notice : new_report.notices) comparison.new_caveats.push_back(notice.text);
  comparison.step = compare_steps(old_report, new_report);
  comparison.time = time_change(all_kernels(old_report), all_kernels(new_report));
  const Traffic before = whole_totals(old_report);
  const Traffic after = whole_totals(new_report);
  comparison.read = bytes_change(before.dram_read, after.dram_read);
  comparison.write = bytes_change(before.dram_write, after.dram_write);
  narrow_noise(comparison.read, old_report, new_report, &KernelReport::total_read);
  narrow_noise(comparison.write, old_report, new_report, &KernelReport::total_write);
  comparison.total = bytes_change(before.dram_total(), after.dram_total());
  if (comparison.read.comparable() && comparison.write.comparable())
    comparison.total.noise = comparison.read.noise + comparison.write.noise;
  const double l2_bytes = std::max(largest_l2(old_report), largest_l2(new_report));
  if (options.by_nvtx) {
    comparison.entries = compare_ranges(old_report, new_report, l2_bytes);
  } else {
    compare_entries(old_report.kernels, new_report.kernels, options.pairs, l2_bytes, comparison.entries);
    compare_entries(old_report.transfers, new_report.transfers, {}, l2_bytes, comparison.entries);
  }
  std::stable_sort(comparison.entries.begin(), comparison.entries.end(), [](const auto& a, const auto& b) {
    return std::pair(a.outcome != Outcome::unchanged, a.bytes_moved) >
           std::pair(b.outcome != Outcome::unchanged, b.bytes_moved);
  });
  return comparison;
}

}  // namespace dramlens::report
