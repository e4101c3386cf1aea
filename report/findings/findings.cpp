#include "report/findings/findings.h"

#include <fmt/format.h>

#include <algorithm>

#include "report/short_names.h"

namespace dramlens::report {
namespace {

template <class Input>
std::vector<Finding> apply(const Input& input, std::initializer_list<std::optional<Finding> (*)(const Input&)> rules) {
  std::vector<Finding> findings;
  for (const auto rule : rules) {
    if (auto finding = rule(input)) findings.push_back(std::move(*finding));
  }
  rank_findings(findings);
  return findings;
}

std::optional<double> asked_by_threads(const std::vector<LedgerLine>& lines) {
  if (lines.empty()) return std::nullopt;
  const bool has_difference = lines.size() > 1 && lines[1].cause == Cause::beyond_expected;
  return has_difference ? lines[0].bytes + lines[1].bytes : lines[0].bytes;
}

std::string named_argument(uint32_t argument, uint32_t pointer, const std::string& name) {
  // An allocating call site, "function (file)" or "file+0x1f", is too long for a sentence. The buffer table has it.
  const bool is_named = !name.empty() && !name.ends_with(')') && name.find("+0x") == std::string::npos;
  return argument_label(argument, pointer) + (is_named ? fmt::format(" ({})", name) : "");
}

// Bytes that cross the link to the host, or that are missing, matter however busy the SMs are.
void withdraw_advice_on_bytes(std::vector<Finding>& findings) {
  for (Finding& finding : findings) {
    if (!finding.actionable || finding.id == "host-or-peer" || finding.id == "no-traffic") continue;
    finding.next_step = "Nothing needs changing for speed: arithmetic limits this kernel, and DRAM does not.";
    finding.actionable = false;
    finding.total_bytes = 0;
  }
  rank_findings(findings);
}

}  // namespace

std::optional<double> Subject::read_and_written(Cause cause) const {
  const auto [reads, writes] = std::pair(read(cause), write(cause));
  return reads && writes ? *reads + *writes : reads ? reads : writes;
}

std::optional<double> Subject::loaded() const {
  return asked_by_threads(entry.ledger.read);
}

std::optional<double> Subject::stored() const {
  return asked_by_threads(entry.ledger.write);
}

bool Subject::is_worth_telling(std::optional<double> bytes) const {
  constexpr double least_bytes = 64 * 1024;
  const double noise = entry.cold.dram_read.noise + entry.deferred_write.noise;
  return bytes > std::max({least_bytes, 3 * noise, 0.1 * (cold_read() + cold_written())});
}

std::string buffer_label(const BufferEvidence& buffer) {
  return named_argument(buffer.first_tile.argument, buffer.pointer, buffer.first_tile.name);
}

std::string Subject::culprit(std::optional<double> BufferTraffic::*figure) const {
  double total = 0;
  for (const BufferTraffic& buffer : entry.buffers) total += (buffer.*figure).value_or(0);
  for (const BufferTraffic& buffer : entry.buffers) {
    if (buffer.argument && buffer.*figure > 0.6 * total) {
      return fmt::format(" Most of that traffic is to {}.",
                         named_argument(*buffer.argument, buffer.pointer, buffer.name));
    }
  }
  return "";
}

std::vector<Finding> find_in_kernel(const Subject& subject) {
  using namespace rules;
  std::vector<Finding> findings =
      apply(subject, {uncoalesced, misaligned, fetch_granularity, ecc_fill, l2_capacity, l2_eviction, l2_persistence,
                      local_memory, atomics, host_or_peer, no_traffic, compression, deferred_writeback, warm_l2,
                      inherited_dirty, too_small_to_measure});
  if (subject.entry.bottleneck.id == "arithmetic") withdraw_advice_on_bytes(findings);
  return findings;
}

std::vector<Finding> find_in_run(const Report& report) {
  return apply(report, {rules::background_traffic, rules::shared_gpu});
}

void rank_findings(std::vector<Finding>& findings) {
  std::ranges::stable_sort(findings, std::greater(),
                           [](const Finding& finding) { return std::pair(finding.actionable, finding.total_bytes); });
}

}  // namespace dramlens::report
