#include "report/analysis/verdict.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/units.h"
#include "report/program/step_words.h"
#include "report/short_names.h"

namespace dramlens::report {
namespace {

// Less of a run than this is never the place to look first.
constexpr double least_share_to_look_at = 0.01;

// Names one entry and no other, and notes which.
class Mentioner {
 public:
  Mentioner(const Report& report, std::vector<Mention>& mentions)
      : m_names(short_names(report.kernels)), m_labels(entry_labels(report.kernels)), m_mentions(mentions) {}

  // Libraries spell every tuning choice into a name, after the words that say what the kernel does.
  std::string quote(size_t kernel) {
    constexpr size_t longest = 64;
    const std::string& name = m_names[kernel];
    const size_t cut = name.size() > longest ? name.find_last_of("_,", longest) : std::string::npos;
    m_mentions.push_back(
        {name.substr(0, cut) + (cut != std::string::npos ? "..." : "") + m_labels[kernel].substr(name.size()), kernel});
    return fmt::format("`{}`", m_mentions.back().text);
  }

 private:
  std::vector<std::string> m_names;
  std::vector<std::string> m_labels;
  std::vector<Mention>& m_mentions;
};

std::string work_of(const Report& report) {
  uint64_t launches = 0;
  size_t kernels = 0;
  std::set<std::string> unseen;
  for (const KernelReport& entry : report.kernels) {
    kernels += entry.kind == WorkKind::kernel ? 1 : 0;
    launches += entry.kind == WorkKind::kernel ? entry.launches : 0;
    for (const std::string& name : entry.unseen_kernels) unseen.insert(fmt::format("`{}`", name));
  }
  std::vector<std::string> parts;
  if (kernels != 0) {
    parts.push_back(counted(launches, "launch", "launches") + " of " + counted(kernels, "kernel", "kernels"));
  }
  if (!unseen.empty()) {
    parts.push_back(fmt::format("the GPU's own launches of {}", unseen.size() <= 3
                                                                    ? fmt::to_string(fmt::join(unseen, ", "))
                                                                    : counted(unseen.size(), "kernel", "kernels")));
  }
  return parts.empty() ? "graphs" : fmt::to_string(fmt::join(parts, " and "));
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
  const bool is_estimate = report.processes.front().process.mode == "instrument";
  std::string sentence =
      fmt::format("{}DRAM {} for {}{}.", is_estimate ? "By an estimate from footprints, " : "",
                  fmt::join(moved, " and "), work_of(report), report.transfers.empty() ? "" : " and the run's copies");
  if (by_others == 0) return sentence;
  return fmt::format("{} During those it also wrote back {} that others had left in L2.", sentence,
                     format_bytes(by_others));
}

// Empty unless it is a tenth of an estimated total.
std::string tell_doubt(const Report& report) {
  double bytes = 0;
  for (const KernelReport& entry : report.kernels) {
    if (entry.patched && entry.graph.empty() && entry.launches != 0)
      bytes += entry.patched->doubt * entry.total_bytes() / static_cast<double>(entry.launches);
  }
  if (report.processes.front().process.mode != "instrument" || bytes <= 0.1 * report.total_bytes()) return "";
  return fmt::format("That may be off by {}, since some launches were unlike the patched ones in time.",
                     format_bytes(bytes));
}

// Empty unless it is a tenth of the total. A kernel that ran once has no usual cache.
std::string tell_flushed_bytes(const Report& report) {
  double bytes = 0;
  for (const KernelReport& entry : report.kernels) {
    if (!entry.is_total_after_flushes || entry.launches < 2 || !entry.graph.empty()) continue;
    const double in_l2 = static_cast<double>(entry.launches * report.gpu_models[entry.gpu_model].model.l2_bytes);
    bytes += std::min(entry.total_bytes(), 2 * in_l2);
  }
  if (bytes <= 0.1 * report.total_bytes()) return "";
  return fmt::format(
      "Up to {} of the total may stay in L2 in an unprofiled run: studies had emptied L2 for those launches. A longer "
      "run or `--mode live` tells.",
      format_bytes(bytes));
}

std::string first_sentence(const std::string& text) {
  const size_t stop = text.find(". ");
  return stop != std::string::npos ? text.substr(0, stop + 1) : text;
}

// Some faults cost time and no DRAM bytes. Their share of the run is their kernel's share of its time.
const Finding* first_to_look_at(const Report& report) {
  double run_ns = 0;
  for (const KernelReport& entry : report.kernels)
    run_ns += entry.kind == WorkKind::kernel ? static_cast<double>(entry.total_ns) : 0;
  const auto found = std::ranges::find_if(report.findings, [&](const Finding& finding) {
    if (!finding.actionable) return false;
    if (finding.total_bytes > 0 || !finding.kernel)
      return finding.total_bytes >= least_share_to_look_at * report.total_bytes();
    return static_cast<double>(report.kernels[*finding.kernel].total_ns) >= least_share_to_look_at * run_ns;
  });
  return found != report.findings.end() ? &*found : nullptr;
}

std::string tell_where_to_look(const Report& report, Mentioner& mentioner) {
  const Finding* found = first_to_look_at(report);
  if (found == nullptr) return "No finding concerns as much as 1% of the run.";
  const Finding& first = *found;
  if (!first.kernel) return first_sentence(first.text);
  double at_stake = 0;
  for (const Finding& finding : report.kernels[*first.kernel].findings)
    at_stake += finding.actionable ? finding.total_bytes : 0;
  return fmt::format("Look first at {}{}.", mentioner.quote(*first.kernel),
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
  if (mode == "instrument") return "No line wastes enough bytes to be worth changing.";
  return "To see whether bytes are wasted, profile with `--mode explain`.";
}

}  // namespace

std::vector<std::string> verdict_on(const Report& report, std::vector<Mention>& mentions) {
  if (report.kernels.empty()) return {"No kernel was profiled."};
  const KernelReport& largest = report.kernels.front();
  if (!largest.total_read.value && !largest.total_write.value && !largest.total_unsplit.value)
    return {fmt::format("The DRAM bytes of {} {}.", work_of(report),
                        largest.is_withheld ? "cannot be true as counted, and are withheld" : "were not counted")};

  Mentioner mentioner(report, mentions);
  const bool has_advice = !report.findings.empty() && report.findings.front().actionable;
  const bool has_ledger = std::ranges::any_of(report.kernels, [](const KernelReport& entry) {
    return !entry.ledger.read.empty() && entry.ledger.partial.empty();
  });
  std::vector<std::string> sentences = tell_step(report);
  if (std::vector<std::string> best = tell_opportunities(report); !best.empty()) {
    std::ranges::move(best, std::back_inserter(sentences));
  } else if (has_advice) {
    sentences.push_back(tell_where_to_look(report, mentioner));
  } else if (has_ledger) {
    sentences.emplace_back("No studied kernel wastes enough bytes to be worth changing.");
  }
  if (has_ledger && report.program && report.program->steps && !report.program->has_dataflow) {
    sentences.emplace_back(
        "Waste between kernels was not looked for: that takes two steady steps early in a run with no filter.");
  }
  sentences.push_back(tell_totals(report));
  if (!report.totals_omit.empty()) sentences.push_back(fmt::format("That leaves out {}.", report.totals_omit));
  if (std::string doubt = tell_doubt(report); !doubt.empty()) sentences.push_back(std::move(doubt));
  const double total = report.total_bytes();
  // Copies may hold nearly all of it.
  constexpr double least_share_to_name = 0.001;
  if (report.kernels.size() > 1 && largest.total_bytes() > least_share_to_name * total) {
    const bool has_trials = report.kernels.back().is_autotuners_trial && !largest.is_autotuners_trial;
    sentences.push_back(fmt::format("The largest share{}, {}, belongs to {}.",
                                    has_trials ? " outside an autotuner's trials" : "",
                                    format_percent(std::min(1.0, largest.total_bytes() / total)), mentioner.quote(0)));
  }
  if (std::string flushed = tell_flushed_bytes(report); !flushed.empty()) sentences.push_back(std::move(flushed));
  if (const size_t count = kernels_with_advice(report); count > 1) {
    sentences.push_back(fmt::format("{} kernels have something to try.", format_count(count)));
  }
  if (std::ranges::any_of(report.kernels, &KernelReport::is_time_estimated)) {
    sentences.emplace_back("Times are estimates from a sample of the launches; `--times exact` times them all.");
  }
  if (!has_advice && !has_ledger) sentences.emplace_back(tell_why_no_ledger(report.processes.front().process.mode));
  return sentences;
}

}  // namespace dramlens::report
