#include "report/analysis/ledger.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace dramlens::report {
namespace {

using namespace counter;

class Lines {
 public:
  // Starts from the user's figure if there is one.
  void start(std::optional<double> expected, std::optional<double> requested, Basis basis) {
    if (!expected) return m_lines.push_back({"requested", requested.value_or(0), basis});
    m_lines.push_back({"expected", *expected, Basis::derived});
    if (requested) add("beyond-expected", *requested - *expected, basis == Basis::measured ? Basis::derived : basis);
  }

  void add(const char* cause, double bytes, Basis basis) {
    if (bytes != 0 || m_lines.empty()) m_lines.push_back({cause, bytes, basis});
  }

  double sum() const {
    double total = 0;
    for (const LedgerLine& line : m_lines) total += line.bytes;
    return total;
  }

  std::vector<LedgerLine> close(double measured) {
    m_lines.push_back({"remainder", measured - sum(), Basis::derived});
    return std::move(m_lines);
  }

 private:
  std::vector<LedgerLine> m_lines;
};

bool uses_compressible_memory(const Study& study) {
  return std::ranges::any_of(study.buffers,
                             [](const BufferEvidence& buffer) { return buffer.first_tile.compressible; });
}

// Host and peer traffic, which never reaches this GPU's DRAM.
struct Remote {
  double read = 0;
  double written = 0;
  Basis basis = Basis::measured;
};

Remote remote_traffic(const Counts& counts) {
  // A counter that does not tell reads from writes is divided as the kernel's whole traffic is.
  const double undivided = counts[peer_access] + (counts.has(host_reads) ? 0 : counts[host_access]);
  const double read_share = undivided > 0 ? counts[l2_reads] / std::max(1.0, counts.sm_traffic().value_or(0)) : 0;
  const double read = counts[host_reads] + undivided * read_share;
  return {read, std::max(0.0, counts[host_access] + counts[peer_access] - read),
          undivided > 0 ? Basis::estimated : Basis::measured};
}

// The first level at which a side was counted. Below the threads, whole sectors stand in for the bytes asked.
struct Start {
  std::optional<double> bytes;
  Basis basis = Basis::estimated;
};

Start start_of(const Counts& counts, const Counter& by_threads, const Counter& at_l1, const Counter& by_tma,
               const Counter& at_l2) {
  if (counts.has(by_threads) && counts.has(at_l1)) return {counts[by_threads] + counts[by_tma], Basis::measured};
  if (counts.has(at_l1)) return {counts[at_l1] + counts[by_tma]};
  return {counts.find(at_l2)};
}

// From the threads to what L1 asks of L2.
void add_l1_reads(Lines& lines, const Counts& counts) {
  if (!counts.has(l1_loads)) return;
  // Threads that share a sector make this negative.
  const double rest_of_sectors = counts.has(loaded) ? counts[l1_loads] - counts[loaded] - counts[loaded_async] : 0;
  const double local = counts.find(local_loads).value_or(counts[local_load_misses]);
  const double local_hits = counts.has(local_load_misses) ? local - counts[local_load_misses] : 0;
  lines.add("uncoalesced", std::max(0.0, rest_of_sectors), Basis::derived);
  lines.add("local-memory", local, Basis::measured);
  lines.add("textures", counts[texture_loads], Basis::measured);
  lines.add("l1", std::min(0.0, rest_of_sectors) - counts[l1_load_hits] - local_hits, Basis::derived);
}

std::vector<LedgerLine> read_ledger(const Study& study, const Shape& shape) {
  const Counts& counts = study.counts;
  Start start = start_of(counts, loaded, l1_loads, tma_loads, l2_reads);
  if (start.basis == Basis::measured) *start.bytes += counts[loaded_async];
  if (!study.cold.dram_read.value || (!start.bytes && !shape.expected_read)) return {};
  const double measured = *study.cold.dram_read.value;

  Lines lines;
  lines.start(shape.expected_read, start.bytes, start.basis);
  add_l1_reads(lines, counts);
  const double asked_of_l2 = std::max(lines.sum(), counts[l2_reads]);
  const Remote remote = remote_traffic(counts);
  lines.add("host-or-peer", -remote.read, remote.basis);
  const double by_atomics = sm_atomic_misses(counts);
  if (const auto missed = sm_read_misses(study)) {
    // Up to half of what atomics miss is fetched unasked too, and their own line holds it.
    const double beyond_asked = *missed - (asked_of_l2 - remote.read);
    const double unasked =
        std::clamp(std::max(counts[promoted] - by_atomics / 2, beyond_asked), 0.0, std::min(counts[promoted], *missed));
    lines.add("l2-hits", std::min(0.0, beyond_asked - unasked), Basis::derived);
    lines.add("fetch-granularity", unasked, Basis::measured);
  }
  lines.add("atomics", by_atomics, Basis::measured);
  lines.add("ecc-fill", counts[ecc_fills], Basis::measured);
  lines.add("instructions-and-constants", counts[constant_misses], Basis::measured);
  if (uses_compressible_memory(study))
    lines.add("compression", std::min(0.0, measured - lines.sum()), Basis::estimated);
  return lines.close(measured);
}

std::vector<LedgerLine> write_ledger(const Study& study, const Shape& shape) {
  const Counts& counts = study.counts;
  const Start start = start_of(counts, stored, l1_stores, tma_stores, l2_writes);
  if (!study.cold.dram_write.value || (!start.bytes && !shape.expected_write)) return {};
  const double measured = *study.cold.dram_write.value;

  Lines lines;
  lines.start(shape.expected_write, start.bytes, start.basis);
  if (start.basis == Basis::measured)
    lines.add("uncoalesced", std::max(0.0, counts[l1_stores] - counts[stored]), Basis::derived);
  if (counts.has(l1_stores)) lines.add("local-memory", counts[local_stores], Basis::measured);
  lines.add("atomics", counts[l2_reductions] + counts[l2_atomics], Basis::measured);
  const Remote remote = remote_traffic(counts);
  lines.add("host-or-peer", -remote.written, remote.basis);

  const std::optional<double>& deferred = study.deferred_write.value;
  if (!deferred) {
    lines.add("deferred", std::min(0.0, measured - lines.sum()), Basis::estimated);
    return lines.close(measured);
  }
  // No counter shows merging. Each sector that changed must reach DRAM once, so it can explain no more than the rest.
  const double written = measured + *deferred;
  const double merged = std::max(written, study.changed_bytes.value_or(0)) - lines.sum();
  if (merged < -study.deferred_write.noise) lines.add("merged-in-l2", merged, Basis::derived);
  if (uses_compressible_memory(study)) lines.add("compression", std::min(0.0, written - lines.sum()), Basis::estimated);
  lines.add("deferred", -*deferred, Basis::measured);
  return lines.close(measured);
}

std::string what_is_missing(const Study& study, const Shape& shape) {
  const Counts& counts = study.counts;
  std::vector<const char*> missing;
  if (!counts.has(loaded) || !counts.has(stored)) missing.push_back("the bytes that threads used of each sector");
  if (!counts.has(l1_loads) || !counts.has(l1_load_hits) || !counts.has(l1_stores)) missing.push_back("L1's share");
  if (!sm_read_misses(study)) missing.push_back("L2's hits and misses");
  if (!counts.has(constant_misses)) missing.push_back("instruction fetches");
  if (!study.deferred_write.value) missing.push_back("the writes left in L2");
  if (missing.empty()) return "";
  const bool is_all_for_a_graph = shape.kind == WorkKind::graph && missing.size() == 1 && !counts.has(loaded);
  const char* cause = study.method == Method::imported ? "The file lacks those counters."
                      : is_all_for_a_graph             ? "Inside a graph launch, those counters read nothing."
                      : counts.values.size() <= 12
                          ? "They take further passes: --mode explain, with a replay or about 25 launches."
                          : "The study ended before the passes that count them.";
  return fmt::format("Not measured: {}. {}", fmt::join(missing, "; "), cause);
}

}  // namespace

std::optional<double> sm_read_misses(const Study& study) {
  const Counts& counts = study.counts;
  if (!counts.has(l2_read_misses) || !counts.has(promoted)) return std::nullopt;
  const double by_misses = std::max(0.0, counts[l2_read_misses] - counts[far_hits]);
  if (!counts.has(l2_fills)) return by_misses;
  // Where SMs of both partitions read the same data, those two vary between runs (by a fifth under TMA), and no pass
  // holds both. What L2 filled stays the same.
  const double for_others = counts[ecc_fills] + counts[constant_misses] + sm_atomic_misses(counts);
  const double by_fills = std::max(0.0, counts[l2_fills] - for_others);
  const bool differ_by_chance = std::abs(by_fills - by_misses) <= 4 * study.error_of_misses;
  return counts[tma_loads] > 0 || differ_by_chance ? by_fills : by_misses;
}

double sm_atomic_misses(const Counts& counts) {
  return counts[reduction_misses] + counts[atomic_misses];
}

Ledger cold_ledger(const Study& study, const Shape& shape) {
  if (study.launches_differ) {
    return {.partial = "The launches that were studied differ in size, so their counters cannot be combined."};
  }
  return {read_ledger(study, shape), write_ledger(study, shape), what_is_missing(study, shape)};
}

Ledger cold_to_live_ledger(const Traffic& cold, const Traffic& live) {
  const auto side = [](const Figure& from, const Figure& to, const char* if_less, const char* if_more) {
    if (!from.value || !to.value) return std::vector<LedgerLine>();
    Lines lines;
    lines.add("cold", *from.value, from.basis);
    const double change = *to.value - *from.value;
    const char* cause = change < 0 ? if_less : if_more;
    if (cause != nullptr && std::abs(change) > from.noise + to.noise) lines.add(cause, change, Basis::estimated);
    return lines.close(*to.value);
  };
  return {side(cold.dram_read, live.dram_read, "warm-l2", nullptr),
          side(cold.dram_write, live.dram_write, "kept-in-l2", "inherited-dirty"), ""};
}

}  // namespace dramlens::report
