#include "report/analysis/entry.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/units.h"
#include "profile/demangle.h"
#include "report/analysis/asked_metrics.h"
#include "report/analysis/bottleneck.h"
#include "report/analysis/bounds.h"
#include "report/analysis/buffers.h"
#include "report/analysis/clients.h"
#include "report/analysis/ledger.h"
#include "report/analysis/prose.h"
#include "report/analysis/series_fit.h"
#include "report/analysis/throughput.h"
#include "report/findings/findings.h"

namespace dramlens::report {
namespace {

using namespace counter;

Traffic unknown_traffic(const std::string& reason) {
  return {{.missing = reason}, {.missing = reason}};
}

std::string why_not_studied(const Evidence& evidence) {
  const Shape& shape = evidence.shape;
  if (evidence.mode == "import") return "the profiler did not empty L2 before the launch";
  if (evidence.mode == "live" || evidence.mode == "sample")
    return fmt::format("--mode {} makes no studies", evidence.mode);
  if (!shape.unstudied_reason.empty()) return shape.unstudied_reason;
  if (shape.graph != 0) return "it was measured as part of " + evidence.graph_name;
  if (is_transfer(shape.kind) && evidence.mode == "explain") return "only kernels are studied";
  return evidence.has_notes_on_run ? "no counters were read for it; the notes on the run say why"
                                   : "the recording ended without a reading of its counters";
}

std::string why_not_live(const Evidence& evidence) {
  if (evidence.mode == "import") return "the profiler emptied L2 before each launch";
  if (evidence.mode == "cold") return "--mode cold empties L2 before every launch";
  if (evidence.mode == "sample") return "no samples cover it";
  return evidence.shape.graph != 0 ? "it was counted as part of " + evidence.graph_name
                                   : "none of its launches was counted";
}

// Sampled launches are alike whether or not they shared their samples. Counted ones are not.
LiveSums live_sums(const Evidence& evidence) {
  if (evidence.mode != "sample") return evidence.best_live();
  LiveSums all = evidence.live;
  all.add(evidence.overlapped);
  return all;
}

Traffic live_traffic(const Evidence& evidence, const LiveSums& sums) {
  if (sums.launches == 0) return unknown_traffic(why_not_live(evidence));
  Traffic live;
  Basis basis = Basis::measured;
  if (evidence.mode == "sample") {
    const bool mostly_shared = evidence.overlapped.launches * 10 > sums.launches;
    basis = mostly_shared ? Basis::estimated : Basis::derived;
    if (mostly_shared) live.caveat = "It is short, or overlaps other work, so its samples were divided by time.";
  } else if (&evidence.best_live() == &evidence.overlapped) {
    basis = Basis::estimated;
    live.caveat = "It overlapped other work, and this is an equal share of their bytes. `--mode sample` does better.";
  } else if (&evidence.best_live() == &evidence.disturbed) {
    live.caveat =
        "A study had just emptied L2, so this is not what the program usually sees. `--mode live` shows that, on a GPU "
        "that is not shared.";
  }
  const auto fill = [&](const Counter& counter, Figure& figure, Spread& spread) {
    figure = {.value = sums.mean(counter), .basis = basis, .missing = "it was not collected"};
    for (const auto& [name, series] : sums.raw) {
      if (counter.is(name)) spread = {series.count, series.min, series.max};
    }
    // The mean moves with what earlier work left in L2, which differs between runs too.
    const double of_mean = (spread.high - spread.low) / std::sqrt(static_cast<double>(sums.launches)) / 2;
    figure.noise = sums.floor_noise + of_mean + 0.01 * figure.value.value_or(0);
  };
  fill(dram_read, live.dram_read, live.read_spread);
  fill(dram_write, live.dram_write, live.write_spread);
  Figure total;
  Spread total_spread;
  fill(dram_total, total, total_spread);
  take_unsplit(live, total);
  return live;
}

bool is_usual_live(const Evidence& evidence) {
  return evidence.live.launches != 0 || (!evidence.study && evidence.best_live().launches != 0);
}

Figure plus(Figure figure, const Figure& other) {
  if (figure.value) *figure.value += other.value.value_or(0);
  figure.noise += other.noise;
  figure.basis = std::max(figure.basis, other.basis);
  return figure;
}

// Other clients add some bytes to some launches, which a typical value leaves out. It must not leave out the
// program's own.
Figure typical_or_mean(Figure typical, std::optional<double> mean, bool requests_vary) {
  constexpr double most_from_others = 128e3;
  if (!typical.value || !mean) return typical;
  const double difference = std::abs(*mean - *typical.value);
  if (requests_vary || difference > most_from_others + typical.noise) {
    typical.value = mean;
  } else {
    typical.noise += difference;  // it cannot be told whose those are
  }
  return typical;
}

// From the mean of the counted launches to that of all, in which each place weighs as much as it runs.
Figure weighed_by_place(Figure mean, const Spread& spread, const PlaceSums& places) {
  if (!mean.value || places.counted == 0) return mean;
  const double shift = places.bytes / places.launches - places.counted_bytes / places.counted;
  mean.value = std::max(0.0, *mean.value + shift);
  const double further_error = std::sqrt(places.variance) / places.launches - 1 / std::sqrt(places.counted);
  mean.noise += std::max(0.0, further_error) * (spread.high - spread.low) / 2;
  return mean;
}

// What one launch moves, for the run's totals.
Traffic per_launch(const Evidence& evidence, const KernelReport& entry) {
  if (!is_usual_live(evidence)) {
    if (evidence.fitted_live) return *evidence.fitted_live;
    Traffic cold{entry.cold.dram_read, plus(entry.cold.dram_write, entry.deferred_write)};
    if (!evidence.study) return cold;
    const Study& study = *evidence.study;
    return {typical_or_mean(cold.dram_read, study.mean_read, study.requests_vary),
            typical_or_mean(cold.dram_write, entry.deferred_write.value ? study.mean_written : std::nullopt,
                            study.requests_vary)};
  }
  Traffic live = entry.live;
  if (evidence.mode == "sample" || &evidence.best_live() == &evidence.overlapped) return live;
  if (evidence.overlapped.launches == 0) {
    if (evidence.changes_within_places || evidence.live.launches >= evidence.launches) return live;
    return {weighed_by_place(live.dram_read, live.read_spread, evidence.reads_by_place),
            weighed_by_place(live.dram_write, live.write_spread, evidence.writes_by_place)};
  }
  // The others in a shared range have their equal shares of it, so these launches must have theirs and no more.
  LiveSums all = evidence.best_live();
  all.add(evidence.overlapped);
  for (auto [figure, counter] : {std::pair(&live.dram_read, dram_read), std::pair(&live.dram_write, dram_write)}) {
    if (!figure->value) continue;
    const double pooled = all.mean(counter).value_or(0);
    *figure = {pooled, Basis::estimated, "", figure->noise + std::abs(pooled - *figure->value)};
  }
  return live;
}

Figure over_all(Figure each, const Evidence& evidence, bool all_were_counted) {
  const auto launches = static_cast<double>(evidence.launches);
  each.noise = each.noise * launches + each.value.value_or(0) * evidence.doubt;
  if (each.value) *each.value *= launches + evidence.drift;
  each.basis = std::max(each.basis, all_were_counted ? Basis::derived : Basis::estimated);
  return each;
}

// What DRAM moves for a launch of the entry's mean time.
Figure moved_in_mean_time(const Evidence& evidence, const KernelReport& entry) {
  const bool is_live = is_usual_live(evidence);
  Traffic usual = is_live ? entry.live : entry.cold;
  if (others_write_backs(entry) > 0) usual.dram_write.value = entry.clients[0].dram_write;
  if (!is_live && evidence.study && evidence.study->requests_vary) {
    const Study& study = *evidence.study;
    if (study.mean_read) usual.dram_read.value = study.mean_read;
    if (study.mean_written && entry.deferred_write.value)
      usual.dram_write.value = std::max(0.0, *study.mean_written - *entry.deferred_write.value);
  }
  Figure moved = usual.dram_unsplit.value ? usual.dram_unsplit : plus(usual.dram_read, usual.dram_write);
  if (moved.value) *moved.value *= evidence.share_in_graph;
  // The time is that of all launches, and these bytes may be of a few.
  if (entry.total_dram().basis == Basis::estimated || evidence.share_in_graph < 1) moved.basis = Basis::estimated;
  return moved;
}

Flow flow_of(const Evidence& evidence, const Ledger& ledger) {
  const Counts none;
  const Counts& counts = evidence.study ? evidence.study->counts : none;
  // The first part is the one that every chip has.
  const auto sum = [&counts](std::initializer_list<Counter> parts) {
    return Figure{.value = counts.has(*parts.begin()) ? counts.at_least(parts) : std::nullopt,
                  .missing = "it takes a full study"};
  };
  Flow flow{sum({loaded, loaded_async, tma_loads}), sum({stored, tma_stores}), sum({l2_reads}),
            sum({l2_writes, l2_reductions, l2_atomics})};
  if (!counts.atomics_sent()) flow.l2_write.basis = Basis::estimated;
  // The ledger's figure stands, so that the two agree to the byte.
  const auto follow = [](Figure& figure, const std::vector<LedgerLine>& lines, bool is_read) {
    if (!figure.value || lines.empty() || figure.value == sent_to_l2(lines, is_read)) return;
    figure = {sent_to_l2(lines, is_read), std::max(figure.basis, Basis::derived)};
  };
  follow(flow.l2_read, ledger.read, true);
  follow(flow.l2_write, ledger.write, false);
  return flow;
}

std::vector<RawCounter> raw_counters(const Evidence& evidence) {
  std::vector<RawCounter> counters = evidence.study ? evidence.study->raw : std::vector<RawCounter>();
  for (const auto& [name, series] : live_sums(evidence).raw) {
    counters.push_back({std::string(name), "live", series.mean(), {series.count, series.min, series.max}});
  }
  return counters;
}

void describe_study(const Evidence& evidence, KernelReport& entry) {
  entry.study_reason = why_not_studied(evidence);
  if (!evidence.study) return;
  const Study& study = *evidence.study;
  if (evidence.has_replayed_nodes) {
    entry.study_method = to_string(Method::replay);
    entry.study_reason = "its nodes were replayed one at a time, and each has a ledger of its own";
    return;
  }
  entry.study_method = study.method == Method::imported ? "none" : to_string(study.method);
  entry.study_reason = study.reason.empty() ? "--mode cold empties L2 around the program's own launches" : study.reason;
  if (is_transfer(entry.kind)) return;
  entry.ledger = cold_ledger(study, evidence.shape);
  entry.buffers = buffer_rows(study);
}

}  // namespace

KernelReport measure_entry(const Evidence& evidence) {
  const Shape& shape = evidence.shape;
  const LiveSums sums = live_sums(evidence);
  KernelReport entry{.kind = shape.kind,
                     .name = shape.name,
                     .graph = evidence.graph_name,
                     .grid = shape.grid,
                     .block = shape.block,
                     .shared_bytes = shape.shared_bytes,
                     .registers = shape.registers,
                     .local_bytes = shape.local_bytes,
                     .copy_bytes = shape.copy_bytes,
                     .call_site = shape.call_site,
                     .launches = evidence.launches,
                     .counted_launches = sums.launches,
                     .total_ns = std::llround(evidence.mean_ns().value_or(0) * static_cast<double>(evidence.launches)),
                     .is_time_estimated = evidence.is_time_estimated,
                     .min_ns = evidence.min_ns,
                     .max_ns = evidence.max_ns,
                     .live = live_traffic(evidence, sums)};
  for (const std::string& name : shape.unseen_kernels) entry.unseen_kernels.push_back(function_name(demangle(name)));
  if (shape.copy_bytes != 0) entry.name += " of " + format_bytes(static_cast<double>(shape.copy_bytes));
  withhold_impossible_launch(entry, evidence.device);
  entry.cold = evidence.study ? evidence.study->cold : unknown_traffic(why_not_studied(evidence));
  entry.warm = evidence.study ? evidence.study->warm : entry.cold;
  entry.deferred_write = evidence.study ? evidence.study->deferred_write : entry.cold.dram_write;

  const bool is_live = is_usual_live(evidence);
  const bool by_program = evidence.study && evidence.study->method != Method::replay;
  const uint64_t counted = is_live ? sums.launches : by_program ? evidence.study->launches : 1;
  const bool is_all = counted >= evidence.launches && !evidence.is_split_by_estimate;
  const Traffic each = per_launch(evidence, entry);
  entry.total_read = over_all(each.dram_read, evidence, is_all);
  entry.total_write = over_all(each.dram_write, evidence, is_all);
  entry.total_unsplit = over_all((is_live ? entry.live : entry.cold).dram_unsplit, evidence, is_all);
  entry.is_total_after_flushes = evidence.mode == "explain" && evidence.live.launches == 0 && !evidence.fitted_live &&
                                 (evidence.study || evidence.disturbed.launches != 0);
  const bool lacks_drain = !is_live && evidence.mode != "import" && !entry.deferred_write.value;
  if (lacks_drain) entry.total_write.basis = Basis::estimated;
  return entry;
}

KernelReport explain_entry(const Evidence& evidence) {
  KernelReport entry = measure_entry(evidence);
  for (const auto& [path, share] : evidence.nvtx) entry.nvtx.push_back(share);
  describe_study(evidence, entry);
  if (evidence.live.launches != 0) entry.cold_to_live = cold_to_live_ledger(entry.cold, entry.live);
  entry.flow = flow_of(evidence, entry.ledger);
  withhold_impossible_buffers(entry);
  entry.clients = clients_of(evidence, entry);
  entry.throughput = throughput_of(evidence, moved_in_mean_time(evidence, entry));
  entry.bottleneck = bottleneck_of(entry, evidence);
  entry.counters = raw_counters(evidence);
  const bool is_fitted = evidence.study && evidence.study->is_fitted;
  if (is_fitted) mark_as_fitted(entry);
  const bool has_own_findings =
      (entry.kind == WorkKind::kernel && !is_fitted) || (entry.kind == WorkKind::graph && !evidence.has_replayed_nodes);
  if (has_own_findings) entry.findings = find_in_kernel({entry, evidence});
  entry.explanation = explain_in_words(entry, evidence);
  if (std::string metrics = tell_asked_metrics(evidence.asked_metrics, entry.counters); !metrics.empty()) {
    entry.explanation.push_back(std::move(metrics));
  }
  return entry;
}

}  // namespace dramlens::report
