#include "report/analysis/verdict.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/units.h"
#include "report/short_names.h"

namespace dramlens::report {
namespace {

// Libraries spell every tuning choice into a name, after the words that say what the kernel does.
std::string quoted(const std::string& name) {
  constexpr size_t longest = 64;
  const size_t cut = name.size() > longest ? name.find_last_of("_,", longest) : std::string::npos;
  return fmt::format("`{}{}`", name.substr(0, cut), cut != std::string::npos ? "..." : "");
}

std::string work_of(const Report& report) {
  uint64_t launches = 0;
  size_t kernels = 0;
  for (const KernelReport& entry : report.kernels) {
    kernels += entry.kind == WorkKind::kernel ? 1 : 0;
    launches += entry.kind == WorkKind::kernel ? entry.launches : 0;
  }
  return fmt::format("{} of {}", counted(launches, "launch", "launches"), counted(kernels, "kernel", "kernels"));
}

std::string tell_totals(const Report& report) {
  std::vector<std::string> moved;
  if (const auto& total = report.total_unsplit.value) {
    return fmt::format("DRAM moved {} for {}, reads and writes together.", format_bytes(*total), work_of(report));
  }
  if (report.total_read.value) moved.push_back("read " + format_bytes(*report.total_read.value));
  const std::optional<double>& written = report.total_write.value;
  const double by_others = written && report.total_write_by_others > 0.1 * *written ? *report.total_write_by_others : 0;
  if (written) moved.push_back("wrote " + format_bytes(*written - by_others));
  std::string sentence = fmt::format("DRAM {} for {}{}.", fmt::join(moved, " and "), work_of(report),
                                     report.transfers.empty() ? "" : " and the run's copies");
  if (by_others == 0) return sentence;
  return fmt::format("{} During those it also wrote back {} that others had left in L2.", sentence,
                     format_bytes(by_others));
}

std::string first_sentence(const std::string& text) {
  const size_t stop = text.find(". ");
  return stop != std::string::npos ? text.substr(0, stop + 1) : text;
}

// Only for a report whose first finding is actionable.
std::string tell_where_to_look(const Report& report, const std::vector<std::string>& names) {
  const Finding& first = report.findings.front();
  if (!first.kernel) return first_sentence(first.text);
  double at_stake = 0;
  for (const Finding& finding : report.kernels[*first.kernel].findings)
    at_stake += finding.actionable ? finding.total_bytes : 0;
  return fmt::format("Look first at {}{}.", quoted(names[*first.kernel]),
                     at_stake >= 1 ? fmt::format(", where {} is at stake", format_bytes(at_stake)) : "");
}

size_t kernels_with_advice(const Report& report) {
  return std::ranges::count_if(report.kernels, [](const KernelReport& entry) {
    return std::ranges::any_of(entry.findings, &Finding::actionable);
  });
}

const char* tell_why_no_ledger(const std::string& mode) {
  if (mode == "import") return "The file lacks the counters that would show wasted bytes.";
  if (mode == "explain") return "No study got far enough to show wasted bytes; each kernel says why.";
  return "To see whether bytes are wasted, profile with `--mode explain`.";
}

}  // namespace

std::vector<std::string> verdict_on(const Report& report) {
  if (report.kernels.empty()) return {"No kernel was profiled."};
  const KernelReport& largest = report.kernels.front();
  if (!largest.total_read.value && !largest.total_write.value && !largest.total_unsplit.value)
    return {fmt::format("{} ran, but their DRAM bytes {}.", work_of(report),
                        largest.is_withheld ? "cannot be true as counted, and are withheld" : "were not counted")};

  const std::vector<std::string> names = short_names(report.kernels);
  const bool has_advice = !report.findings.empty() && report.findings.front().actionable;
  const bool has_ledger = std::ranges::any_of(report.kernels, [](const KernelReport& entry) {
    return !entry.ledger.read.empty() && entry.ledger.partial.empty();
  });
  std::vector<std::string> sentences;
  if (has_advice) {
    sentences.push_back(tell_where_to_look(report, names));
  } else if (has_ledger) {
    sentences.emplace_back("No studied kernel wastes enough bytes to be worth changing.");
  }
  sentences.push_back(tell_totals(report));
  if (!report.totals_omit.empty()) sentences.push_back(fmt::format("That leaves out {}.", report.totals_omit));
  const double total = report.total_bytes();
  if (report.kernels.size() > 1 && total > 0) {
    sentences.push_back(fmt::format("The largest share, {}, belongs to {}.",
                                    format_percent(std::min(1.0, largest.total_bytes() / total)),
                                    quoted(names.front())));
  }
  if (const size_t count = kernels_with_advice(report); count > 1) {
    sentences.push_back(fmt::format("{} kernels have something to try.", format_count(count)));
  }
  if (!has_advice && !has_ledger) sentences.emplace_back(tell_why_no_ledger(report.processes.front().process.mode));
  return sentences;
}

}  // namespace dramlens::report
