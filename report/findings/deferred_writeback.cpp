#include <fmt/format.h>

#include <algorithm>

#include "base/units.h"
#include "report/findings/findings.h"

namespace dramlens::report {

namespace {

constexpr const char* deferred_id = "deferred-writeback";
constexpr const char* why_it_varies =
    "A plain counter reading shows only what L2 happens to write back in time, so it changes from run to run.";
constexpr const char* next_step = "Nothing needs changing: the bytes reach DRAM later.";

// Nothing if the profile lacks work that may have written them back.
std::optional<double> most_that_reaches_dram(const Report& report) {
  if (!report.total_write.value || !report.totals_omit.empty()) return std::nullopt;
  double bytes = *report.total_write.value;
  for (const auto& [process, devices] : report.processes) {
    if (process.mode == "import" || process.has_filter()) return std::nullopt;
    for (const Device& device : devices) bytes += static_cast<double>(device.l2_bytes);
  }
  return bytes;
}

}  // namespace

std::optional<Finding> rules::deferred_writeback(const Subject& subject) {
  const KernelReport& entry = subject.entry;
  if (const auto& deferred = entry.deferred_write.value) {
    if (*deferred < 1024 || *deferred < 1.5 * entry.deferred_write.noise || *deferred < 0.5 * subject.cold_written())
      return std::nullopt;
    return Finding{deferred_id,
                   fmt::format("DRAM counted {} written during a launch, because {} was still in L2 when it ended. {}",
                               format_bytes(*entry.cold.dram_write.value), format_bytes(*deferred), why_it_varies),
                   next_step, false, subject.over_the_run(*deferred)};
  }

  // Without a drain, the missing bytes can only be inferred.
  const bool is_cold = entry.cold.dram_write.value.has_value();
  std::optional<double> stored = subject.stored();
  if (const auto live = subject.evidence.live_stores(); live && !is_cold) stored = live->bytes;
  const std::optional<double>& written = (is_cold ? entry.cold : entry.live).dram_write.value;
  if (!stored || !written || *stored < 1024 || *written > *stored / 2) return std::nullopt;
  // Each cold launch starts with an empty L2. Live ones share it, and may overwrite each other's stores.
  const auto l2_bytes = static_cast<double>(subject.evidence.device.l2_bytes);
  const double unwritten = subject.over_the_run(*stored - *written);
  const double room = is_cold ? subject.over_the_run(l2_bytes) : l2_bytes;
  const bool fits = l2_bytes == 0 || unwritten <= room;
  return Finding{
      deferred_id,
      fmt::format("A launch stores {}, but DRAM counted {} written: the rest was still in L2 when it ended, or "
                  "was stored to the same place twice. {}",
                  format_bytes(*stored), format_bytes(*written), why_it_varies),
      fits ? next_step
           : fmt::format("Nothing needs changing: L2 merges repeated stores, and no more than its {} can be waiting to "
                         "reach DRAM.",
                         format_bytes(l2_bytes)),
      false, fits ? unwritten : room};
}

void hold_deferred_writes_to_run(Report& report) {
  const std::optional<double> most = most_that_reaches_dram(report);
  if (!most) return;
  for (KernelReport& entry : report.kernels) {
    const auto finding = std::ranges::find(entry.findings, deferred_id, &Finding::id);
    if (finding == entry.findings.end() || finding->total_bytes <= *most) continue;
    finding->total_bytes = 0;
    finding->next_step =
        "Nothing needs changing: in the program, later launches store to the same places while they are in L2, so "
        "not all of these bytes reach DRAM.";
    rank_findings(entry.findings);
  }
}

}  // namespace dramlens::report
