#include "report/analysis/ledger.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace dramlens::report {
namespace {

using namespace counter;
using MaybeBytes = std::optional<double>;

MaybeBytes negated(const MaybeBytes& bytes) {
  return bytes ? MaybeBytes(-*bytes) : std::nullopt;
}

class Lines {
 public:
  // Starts from the user's figure if there is one. One of the two must be known.
  void start(const MaybeBytes& expected, const MaybeBytes& requested, Basis basis) {
    if (!expected) return add(Cause::requested, requested, basis);
    add(Cause::expected, expected, Basis::derived);
    add(Cause::beyond_expected, requested ? MaybeBytes(*requested - *expected) : std::nullopt,
        std::max(basis, Basis::derived));
  }

  void add(Cause cause, const MaybeBytes& bytes, Basis basis) {
    if (!bytes) return leave_uncounted({cause});
    if (*bytes != 0 || m_lines.empty()) m_lines.push_back({cause, *bytes, basis});
  }

  // For a line that is whatever the others leave. The remainder after it is small by construction, and proves nothing.
  void add_by_subtraction(Cause cause, double bytes) {
    add(cause, bytes, Basis::estimated);
    if (bytes != 0) m_remainder_basis = Basis::estimated;
  }

  void leave_uncounted(std::initializer_list<Cause> causes) { m_uncounted.insert(causes); }
  const std::set<Cause>& uncounted() const { return m_uncounted; }

  double sum() const {
    double total = 0;
    for (const LedgerLine& line : m_lines) total += line.bytes;
    return total;
  }

  void close(double measured) { m_lines.push_back({Cause::remainder, measured - sum(), m_remainder_basis}); }
  const std::vector<LedgerLine>& lines() const { return m_lines; }

 private:
  std::vector<LedgerLine> m_lines;
  std::set<Cause> m_uncounted;
  Basis m_remainder_basis = Basis::derived;
};

bool uses_compressible_memory(const Study& study) {
  return std::ranges::any_of(study.buffers,
                             [](const BufferEvidence& buffer) { return buffer.first_tile.compressible; });
}

// Host and peer traffic, which never reaches this GPU's DRAM.
struct Remote {
  MaybeBytes read;
  MaybeBytes written;
  Basis basis = Basis::measured;
};

Remote remote_traffic(const Counts& counts) {
  const MaybeBytes all = counts.at_least({host_access, peer_access});
  const MaybeBytes from_host = counts.find(host_reads);
  if (!all) return {.read = from_host};
  // A counter that does not tell reads from writes is divided as the kernel's whole traffic is.
  const MaybeBytes undivided = from_host ? counts.find(peer_access) : all;
  double read = from_host.value_or(0);
  if (const MaybeBytes traffic = counts.sm_traffic(); undivided > 0 && traffic) {
    read += *undivided * (*counts.find(l2_reads) / std::max(1.0, *traffic));
  }
  return {read, std::max(0.0, *all - read), undivided > 0 ? Basis::estimated : Basis::measured};
}

// The first level at which a side was counted. Below the threads, whole sectors stand in for the bytes asked.
struct Start {
  MaybeBytes bytes;
  Basis basis = Basis::estimated;
  MaybeBytes rest_of_sectors;  // negative where threads share a sector
};

Start start_of(const Counts& counts, const MaybeBytes& by_threads, const Counter& at_l1, const Counter& by_tma,
               const Counter& at_l2) {
  const MaybeBytes in_sectors = counts.find(at_l1);
  if (!in_sectors) return {counts.find(at_l2)};
  const MaybeBytes with_tma = counts.at_least({at_l1, by_tma});
  if (!by_threads) return {with_tma};
  const double rest_of_sectors = *in_sectors - *by_threads;
  return {*with_tma - rest_of_sectors, Basis::measured, rest_of_sectors};
}

MaybeBytes unused_bytes(const Start& start) {
  return start.rest_of_sectors ? MaybeBytes(std::max(0.0, *start.rest_of_sectors)) : std::nullopt;
}

// From the threads to what L1 asks of L2.
void add_l1_reads(Lines& lines, const Counts& counts, const Start& start) {
  lines.add(Cause::uncoalesced, unused_bytes(start), Basis::derived);
  if (!counts.has(l1_loads)) return lines.leave_uncounted({Cause::local_memory, Cause::textures, Cause::l1});
  const MaybeBytes local_misses = counts.find(local_load_misses);
  const MaybeBytes local = counts.has(local_loads) ? counts.find(local_loads) : local_misses;
  lines.add(Cause::local_memory, local, Basis::measured);
  lines.add(Cause::textures, counts.find(texture_loads), Basis::measured);
  MaybeBytes served = counts.find(l1_load_hits);
  if (served && local_misses) *served += *local - *local_misses;
  if (served && start.rest_of_sectors) *served -= std::min(0.0, *start.rest_of_sectors);
  lines.add(Cause::l1, negated(served), Basis::derived);
}

// Small differences are those between passes. Compressible memory travels compressed, which has its own line.
// A surplus that is left out ends in the remainder, so it must be small beside the ledger's `total` too.
void add_way_to_l2(Lines& lines, const Study& study, const MaybeBytes& at_l2, double total = INFINITY) {
  if (!at_l2 || uses_compressible_memory(study)) return;
  const double difference = *at_l2 - lines.sum();
  const double scale = difference > 0 ? std::min(*at_l2, total) : *at_l2;
  if (std::abs(difference) > std::max(0.01 * scale, 4096.0))
    lines.add(Cause::between_l1_and_l2, difference, Basis::derived);
}

MaybeBytes misses_by_lookups(const Counts& counts) {
  const MaybeBytes misses = counts.find(l2_read_misses);
  if (!misses || !counts.has(promoted)) return std::nullopt;
  const MaybeBytes served_by_other_partition = counts.find(far_hits);  // a chip with one partition has no such counter
  return served_by_other_partition ? std::max(0.0, *misses - *served_by_other_partition) : misses;
}

std::optional<MissCounts> miss_counts_of(const Study& study) {
  const Counts& counts = study.counts;
  const MaybeBytes by_lookups = misses_by_lookups(counts);
  MaybeBytes by_fills = counts.find(l2_fills);
  if (!by_lookups || !by_fills) return std::nullopt;
  if (const MaybeBytes for_others = counts.at_least({ecc_fills, constant_misses, reduction_misses, atomic_misses})) {
    by_fills = std::max(0.0, *by_fills - *for_others);
  }
  // Where SMs of both partitions read the same data, the two counters of lookups vary between runs (by a fifth under
  // TMA), and no pass holds both. What L2 filled stays the same.
  const bool differ_by_chance = std::abs(*by_fills - *by_lookups) <= 4 * study.error_of_misses;
  return MissCounts{*by_lookups, *by_fills, by_fills != by_lookups && (counts.find(tma_loads) > 0 || differ_by_chance)};
}

// From what L1 asks of this GPU's L2 to what that misses.
void add_l2_reads(Lines& lines, const Study& study, double asked) {
  const Figure missed = sm_read_misses(study);
  if (!missed.value) return lines.leave_uncounted({Cause::l2_hits, Cause::fetch_granularity});
  const double beyond_asked = *missed.value - asked;
  const double all_unasked = *study.counts.find(promoted);
  // Up to half of what atomics miss is fetched unasked too, and their own line holds it.
  const MaybeBytes by_atomics = sm_atomic_misses(study.counts);
  const double by_counter = by_atomics ? all_unasked - *by_atomics / 2 : all_unasked;
  const double unasked = std::clamp(std::max(by_counter, beyond_asked), 0.0, std::min(all_unasked, *missed.value));
  const double hits = std::min(0.0, beyond_asked - unasked);
  const bool is_by_fills = missed.basis == Basis::estimated;
  is_by_fills ? lines.add_by_subtraction(Cause::l2_hits, hits) : lines.add(Cause::l2_hits, hits, Basis::derived);
  const bool rests_on_misses = unasked != std::max(0.0, by_counter) && unasked != all_unasked;
  is_by_fills&& rests_on_misses ? lines.add_by_subtraction(Cause::fetch_granularity, unasked)
                                : lines.add(Cause::fetch_granularity, unasked, Basis::measured);
}

Lines read_ledger(const Study& study, const Shape& shape) {
  const Counts& counts = study.counts;
  const MaybeBytes by_threads = counts.has(loaded) ? counts.at_least({loaded, loaded_async}) : std::nullopt;
  const Start start = start_of(counts, by_threads, l1_loads, tma_loads, l2_reads);
  if (!study.cold.dram_read.value || (!start.bytes && !shape.expected_read)) return {};
  const double measured = *study.cold.dram_read.value;

  Lines lines;
  lines.start(shape.expected_read, start.bytes, start.basis);
  add_l1_reads(lines, counts, start);
  add_way_to_l2(lines, study, counts.find(l2_reads), measured);
  const double asked_of_l2 = *std::max(MaybeBytes(lines.sum()), counts.find(l2_reads));
  const Remote remote = remote_traffic(counts);
  lines.add(Cause::host_or_peer, negated(remote.read), remote.basis);
  add_l2_reads(lines, study, remote.read ? asked_of_l2 - *remote.read : asked_of_l2);
  lines.add(Cause::atomics, sm_atomic_misses(counts), Basis::measured);
  lines.add(Cause::ecc_fill, counts.find(ecc_fills), Basis::measured);
  lines.add(Cause::instructions_and_constants, counts.find(constant_misses), Basis::measured);
  if (uses_compressible_memory(study))
    lines.add_by_subtraction(Cause::compression, std::min(0.0, measured - lines.sum()));
  lines.close(measured);
  return lines;
}

// From what reached L2 to what it wrote while the kernel ran.
void add_l2_writes(Lines& lines, const Study& study, double measured) {
  const MaybeBytes& deferred = study.deferred_write.value;
  if (!deferred) {
    // What L2 has no room for cannot be waiting there.
    const double unwritten = std::max(0.0, lines.sum() - measured);
    const double waiting = study.l2_bytes ? std::min(unwritten, *study.l2_bytes) : unwritten;
    lines.add_by_subtraction(Cause::merged_in_l2, waiting - unwritten);
    lines.leave_uncounted({Cause::merged_in_l2});
    return lines.add_by_subtraction(Cause::deferred, -waiting);
  }
  // No counter shows merging. Each sector that changed must reach DRAM once, so it can explain no more than the rest.
  const double written = measured + *deferred;
  const double merged = *std::max(MaybeBytes(written), study.changed_bytes) - lines.sum();
  if (merged < -study.deferred_write.noise) lines.add_by_subtraction(Cause::merged_in_l2, merged);
  if (uses_compressible_memory(study))
    lines.add_by_subtraction(Cause::compression, std::min(0.0, written - lines.sum()));
  lines.add(Cause::deferred, -*deferred, Basis::measured);
}

Lines write_ledger(const Study& study, const Shape& shape) {
  const Counts& counts = study.counts;
  const Start start = start_of(counts, counts.find(stored), l1_stores, tma_stores, l2_writes);
  if (!study.cold.dram_write.value || (!start.bytes && !shape.expected_write)) return {};

  Lines lines;
  lines.start(shape.expected_write, start.bytes, start.basis);
  lines.add(Cause::uncoalesced, unused_bytes(start), Basis::derived);
  lines.add(Cause::local_memory, counts.has(l1_stores) ? counts.find(local_stores) : std::nullopt, Basis::measured);
  lines.add(Cause::atomics, counts.at_least({l2_reductions, l2_atomics}), Basis::measured);
  if (counts.has(l2_writes)) add_way_to_l2(lines, study, counts.at_least({l2_writes, l2_reductions, l2_atomics}));
  const Remote remote = remote_traffic(counts);
  lines.add(Cause::host_or_peer, negated(remote.written), remote.basis);
  add_l2_writes(lines, study, *study.cold.dram_write.value);
  lines.close(*study.cold.dram_write.value);
  return lines;
}

std::string what_is_missing(const Study& study, const Shape& shape) {
  const Counts& counts = study.counts;
  std::vector<const char*> missing;
  if (!counts.has(loaded) || !counts.has(stored)) missing.push_back("the bytes that threads used of each sector");
  if (!counts.has(l1_loads) || !counts.has(l1_load_hits) || !counts.has(l1_stores)) missing.push_back("L1's share");
  if (!misses_by_lookups(counts)) missing.push_back("L2's hits and misses");
  if (!counts.has(constant_misses)) missing.push_back("instruction fetches");
  if (!study.deferred_write.value) missing.push_back("the writes left in L2");
  if (missing.empty()) return "";
  const bool is_all_for_a_graph = shape.kind == WorkKind::graph && missing.size() == 1 && !counts.has(loaded);
  // Some chips have no counter for these, so they alone do not make a ledger partial.
  if (!counts.atomics_sent() || !sm_atomic_misses(counts)) missing.push_back("atomics");
  if (!counts.has(ecc_fills)) missing.push_back("ECC fills");
  const char* cause = study.method == Method::imported ? "The file lacks those counters."
                      : is_all_for_a_graph             ? "Inside a graph launch, those counters read nothing."
                      : counts.values.size() <= 12
                          ? "They take further passes: --mode explain, with a replay or about 30 launches."
                          : "The study ended before the passes that count them.";
  return fmt::format("Not measured: {}. {}", fmt::join(missing, "; "), cause);
}

}  // namespace

Figure sm_read_misses(const Study& study) {
  const std::optional<MissCounts> both = miss_counts_of(study);
  if (both && both->uses_fills) return {both->by_fills, Basis::estimated};
  return {misses_by_lookups(study.counts), Basis::derived, "L2's hits and misses were not counted"};
}

std::optional<double> sm_atomic_misses(const Counts& counts) {
  return counts.at_least({reduction_misses, atomic_misses});
}

Ledger cold_ledger(const Study& study, const Shape& shape) {
  if (study.launches_differ) {
    return {.partial = "The launches that were studied differ in size, so their counters cannot be combined."};
  }
  const Lines read = read_ledger(study, shape);
  const Lines write = write_ledger(study, shape);
  return {read.lines(),     write.lines(),     what_is_missing(study, shape),
          read.uncounted(), write.uncounted(), read.lines().empty() ? std::nullopt : miss_counts_of(study)};
}

double sent_to_l2(const std::vector<LedgerLine>& lines, bool is_read) {
  const std::set<Cause> above_l2{Cause::requested,   Cause::expected,         Cause::beyond_expected,
                                 Cause::uncoalesced, Cause::local_memory,     Cause::textures,
                                 Cause::l1,          Cause::between_l1_and_l2};
  double sum = 0;
  for (const LedgerLine& line : lines) {
    if (above_l2.contains(line.cause) || (!is_read && line.cause == Cause::atomics)) sum += line.bytes;
  }
  return sum;
}

Ledger cold_to_live_ledger(const Traffic& cold, const Traffic& live) {
  const auto side = [](const Figure& from, const Figure& to, Cause if_less, std::optional<Cause> if_more) {
    if (!from.value || !to.value) return std::vector<LedgerLine>();
    Lines lines;
    lines.add(Cause::cold, from.value, from.basis);
    const double change = *to.value - *from.value;
    const std::optional<Cause> cause = change < 0 ? if_less : if_more;
    if (cause && std::abs(change) > from.noise + to.noise) lines.add_by_subtraction(*cause, change);
    lines.close(*to.value);
    return lines.lines();
  };
  return {side(cold.dram_read, live.dram_read, Cause::warm_l2, std::nullopt),
          side(cold.dram_write, live.dram_write, Cause::kept_in_l2, Cause::inherited_dirty)};
}

}  // namespace dramlens::report
