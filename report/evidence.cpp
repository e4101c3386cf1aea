#include "report/evidence.h"

#include <algorithm>
#include <cmath>

namespace dramlens::report {
namespace {

// What the SMs asked of L2 in one launch, from the best source that has it.
Counts requests_of(const Evidence& evidence) {
  Counts requests;
  const auto take = [&requests](const Counts& counts, uint64_t launches) {
    if (!requests.values.empty() || !counts.has(counter::l2_reads)) return;
    for (const Counter& request : counter::sm_requests) {
      const double* found = counts.values.find(request);
      if (found != nullptr) requests.values[request.name] = *found / static_cast<double>(launches);
    }
  };
  if (evidence.study) take(evidence.study->counts, 1);
  for (const LiveSums* sums : {&evidence.live, &evidence.disturbed}) take(sums->net, sums->launches);
  return requests;
}

bool are_estimates_alike(const Study& one, const Study& other) {
  return std::ranges::all_of(std::array{counter::l2_reads, counter::l2_writes, counter::loaded}, [&](const Counter&
                                                                                                         each) {
    const auto [fewer, more] = std::minmax({one.counts.find(each).value_or(0), other.counts.find(each).value_or(0)});
    return more <= 1.02 * fewer;
  });
}

bool is_of_own_launches(const Study& study) {
  return study.method == Method::in_place && study.launches != 0;
}

// Only one of two studies is kept, but the totals need the launches of both.
void pool_means(Study& ones, uint64_t ones_launches, Study& others, uint64_t others_launches) {
  const auto ones_weight = static_cast<double>(std::max(ones_launches, ones.launches));
  const auto others_weight = static_cast<double>(std::max(others_launches, others.launches));
  const auto pool = [share = others_weight / (ones_weight + others_weight)](auto& one, auto& other) {
    // A study has no mean if other clients spoilt one of its launches.
    if (one && other) one = std::lerp(*one, *other, share);
    one = other = one ? one : other;
  };
  pool(ones.mean_read, others.mean_read);
  pool(ones.mean_written, others.mean_written);
  ones.launches = others.launches = ones.launches + others.launches;
  const auto [less, more] = std::minmax({ones.counts.sm_traffic().value_or(0), others.counts.sm_traffic().value_or(0)});
  ones.requests_vary = others.requests_vary =
      ones.requests_vary || others.requests_vary || do_requests_differ(less, more);
}

}  // namespace

void take_unsplit(Traffic& traffic, const Figure& total) {
  if (!total.value || (traffic.dram_read.value && traffic.dram_write.value)) return;
  traffic.dram_unsplit = total;
  for (Figure* part : {&traffic.dram_read, &traffic.dram_write}) {
    if (!part->value) part->missing = only_total_counted;
  }
}

std::optional<double> Counts::at_least(std::span<const Counter> parts) const {
  std::optional<double> total;
  for (const Counter& part : parts) {
    if (const auto bytes = find(part)) total = total.value_or(0) + *bytes;
  }
  return total;
}

std::optional<double> Counts::atomics_sent() const {
  if (!has(counter::l2_reductions) || !has(counter::l2_atomics)) return std::nullopt;
  return at_least({counter::l2_reductions, counter::l2_atomics});
}

void LiveSums::add(const LiveSums& other) {
  launches += other.launches;
  floor_noise = std::max(floor_noise, other.floor_noise);
  for (const auto& [name, sum] : other.net.values) net.values[name] += sum;
  for (const auto& [name, series] : other.raw) {
    Series& own = raw[name];
    own.min = own.count == 0 ? series.min : std::min(own.min, series.min);
    own.max = std::max(own.max, series.max);
    own.count += series.count;
    own.sum += series.sum;
  }
}

double LiveSums::floor(const Counter& counter) const {
  const Series* series = raw.find(counter);
  return series != nullptr ? series->mean() - net.find(counter).value_or(0) / static_cast<double>(launches) : 0;
}

void PlaceSums::add(const PlaceSums& other) {
  *this = {counted + other.counted, counted_bytes + other.counted_bytes, launches + other.launches, bytes + other.bytes,
           variance + other.variance};
}

std::optional<double> Evidence::sm_traffic() const {
  return requests_of(*this).sm_traffic();
}

std::optional<bool> Evidence::has_traffic_like(const Evidence& other) const {
  const Counts own = requests_of(*this);
  const Counts others = requests_of(other);
  if (own.values.empty() || others.values.empty()) return std::nullopt;
  double own_bytes = 0;
  double others_bytes = 0;
  for (const Counter& request : counter::sm_requests) {
    // Before Hopper, only a full study counts atomics.
    if (!own.has(request) || !others.has(request)) continue;
    own_bytes += *own.find(request);
    others_bytes += *others.find(request);
  }
  return is_similar_traffic(own_bytes, others_bytes);
}

std::optional<Stores> Evidence::live_stores() const {
  if (shape.kind == WorkKind::copy_to_host) return Stores{0};
  if (is_transfer(shape.kind) && shape.copy_bytes != 0) {
    return Stores{counter::sector * std::ceil(static_cast<double>(shape.copy_bytes) / counter::sector)};
  }
  const LiveSums& sums = best_live();
  const bool is_by_copy_engine = shape.kind == WorkKind::copy_to_device || shape.kind == WorkKind::copy_peer;
  if (sums.launches == 0 && study && study->is_fitted) {
    return Stores{
        study->counts.at_least({counter::l2_writes, counter::l2_reductions, counter::l2_atomics}).value_or(0)};
  }
  if (&sums == &overlapped || is_by_copy_engine) return std::nullopt;
  const auto stores = sums.mean(counter::l2_writes);
  if (!stores) return shape.expected_write ? std::optional(Stores{*shape.expected_write}) : std::nullopt;
  if (const auto atomics = sums.net.atomics_sent()) {
    return Stores{*stores + std::max(0.0, *atomics) / static_cast<double>(sums.launches)};
  }
  // Before Hopper, only a full study counts atomics. Copies and memsets have none.
  const auto in_study = study ? study->counts.atomics_sent() : std::nullopt;
  return in_study ? Stores{*stores + *in_study} : Stores{*stores, !is_transfer(shape.kind)};
}

bool Evidence::is_like(const Evidence& other) const {
  if (mode == "import") return false;  // the importer has grouped them
  if (shape.namesake != other.shape.namesake) return false;
  const bool are_settings_known = !shape.compiled_for.empty() && !other.shape.compiled_for.empty();
  if (are_settings_known && shape.compiled_for != other.shape.compiled_for) return false;
  // One estimate stands for all launches of an entry, so they must agree more closely than counted ones.
  if (mode == "instrument" && study && other.study) return are_estimates_alike(*study, *other.study);
  const std::optional<bool> is_traffic_alike = has_traffic_like(other);
  if (!is_traffic_alike.has_value()) {
    const auto [shorter, longer] = std::minmax({mean_ns().value_or(0), other.mean_ns().value_or(0)});
    return shorter == 0 || longer <= 2 * shorter + 20'000;
  }
  const auto reads = study ? study->counts.find(counter::dram_read) : std::nullopt;
  const auto others_reads = other.study ? other.study->counts.find(counter::dram_read) : std::nullopt;
  return *is_traffic_alike && (!reads || !others_reads || is_similar_reads(*reads, *others_reads));
}

void Evidence::add(Evidence other) {
  if (study && other.study && is_of_own_launches(*study) && is_of_own_launches(*other.study))
    pool_means(*study, launches, *other.study, other.launches);
  if (other.study && (!study || other.study->richness() > study->richness())) study = std::move(other.study);
  if (other.timed_launches != 0) min_ns = timed_launches == 0 ? other.min_ns : std::min(min_ns, other.min_ns);
  max_ns = std::max(max_ns, other.max_ns);
  launches += other.launches;
  timed_launches += other.timed_launches;
  timed_ns += other.timed_ns;
  is_split_by_estimate |= other.is_split_by_estimate;
  is_time_estimated |= other.is_time_estimated;
  if (!fitted_live) fitted_live = std::move(other.fitted_live);
  has_replayed_nodes |= other.has_replayed_nodes;
  is_tuned |= other.is_tuned;
  is_used |= other.is_used;
  if (shape.compiled_for.empty()) shape.compiled_for = other.shape.compiled_for;
  for (const auto& [path, share] : other.nvtx) {
    NvtxShare& own = nvtx[path];
    own = {path, own.launches + share.launches, own.total_ns + share.total_ns};
  }
  if (shape.unstudied_reason.empty()) shape.unstudied_reason = other.shape.unstudied_reason;
  if (!patched) patched = std::move(other.patched);
  live.add(other.live);
  disturbed.add(other.disturbed);
  overlapped.add(other.overlapped);
  reads_by_place.add(other.reads_by_place);
  writes_by_place.add(other.writes_by_place);
  changes_within_places |= other.changes_within_places;
  first_counted.insert(first_counted.end(), other.first_counted.begin(), other.first_counted.end());
  drift += other.drift;
  doubt += other.doubt;
}

}  // namespace dramlens::report
