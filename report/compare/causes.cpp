#include "report/compare/causes.h"

#include <algorithm>
#include <cmath>

namespace dramlens::report {
namespace {

// A ledger without the threads' own bytes starts from whole sectors, at L1 or at L2. Its first line then holds these.
std::vector<Cause> held_by_first_line(const std::set<Cause>& uncounted) {
  if (!uncounted.contains(Cause::uncoalesced) || uncounted.contains(Cause::beyond_expected)) return {};
  std::vector<Cause> held{Cause::requested, Cause::expected, Cause::beyond_expected, Cause::uncoalesced};
  if (uncounted.contains(Cause::local_memory))
    held.insert(held.end(), {Cause::local_memory, Cause::textures, Cause::l1});
  return held;
}

}  // namespace

void CauseSums::add(const std::vector<LedgerLine>& lines, const std::set<Cause>& uncounted_lines, double weight) {
  known = known && !lines.empty();
  uncounted.insert(uncounted_lines.begin(), uncounted_lines.end());
  // Deferred writes count as written here, so the line that takes them away is left out.
  for (const LedgerLine& line : lines) {
    if (line.cause != Cause::deferred) bytes[line.cause] += weight * line.bytes;
  }
}

std::vector<CauseChange> split_by_cause(CauseSums before, CauseSums after, double delta, double noise) {
  if (!before.known || !after.known) return {};
  std::set<Cause>& uncounted = after.uncounted;
  uncounted.merge(before.uncounted);
  std::map<Cause, double>& deltas = after.bytes;
  for (const auto& [cause, bytes] : before.bytes) deltas[cause] -= bytes;
  for (const Cause cause : held_by_first_line(uncounted)) {
    if (const auto line = deltas.extract(cause)) deltas[Cause::whole_sectors] += line.mapped();
  }

  std::vector<CauseChange> changes;
  for (const auto& [cause, bytes] : deltas) {
    if (cause == Cause::remainder || uncounted.contains(cause) || std::abs(bytes) <= noise) continue;
    changes.push_back({cause, bytes});
    delta -= bytes;
  }
  std::ranges::stable_sort(changes, std::greater(), [](const CauseChange& change) { return std::abs(change.bytes); });
  if (std::abs(delta) >= 0.5) changes.push_back({Cause::remainder, delta});
  return changes;
}

}  // namespace dramlens::report
