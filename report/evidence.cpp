#include "report/evidence.h"

#include <algorithm>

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

}  // namespace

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
    own_bytes += own[request];
    others_bytes += others[request];
  }
  return is_similar_traffic(own_bytes, others_bytes);
}

std::optional<double> Evidence::live_stores() const {
  const LiveSums& sums = best_live();
  if (&sums == &overlapped) return std::nullopt;
  if (shape.kind == WorkKind::copy_to_device || shape.kind == WorkKind::copy_peer) {
    return shape.copy_bytes != 0 ? std::optional<double>(shape.copy_bytes) : std::nullopt;
  }
  const auto stores = sums.mean(counter::l2_writes);
  if (!stores) return shape.expected_write;
  return *stores + sums.mean(counter::l2_reductions).value_or(0) + sums.mean(counter::l2_atomics).value_or(0);
}

bool Evidence::is_like(const Evidence& other) const {
  if (mode == "import") return false;  // the importer has grouped them
  const std::optional<bool> is_traffic_alike = has_traffic_like(other);
  if (!is_traffic_alike.has_value()) {
    const auto [shorter, longer] = std::minmax({mean_ns().value_or(0), other.mean_ns().value_or(0)});
    return shorter == 0 || longer <= 2 * shorter + 20'000;
  }
  const bool reads_differ =
      study && other.study &&
      !is_similar_reads(study->counts[counter::dram_read], other.study->counts[counter::dram_read]);
  return *is_traffic_alike && !reads_differ;
}

void Evidence::add(Evidence other) {
  if (other.timed_launches != 0) min_ns = timed_launches == 0 ? other.min_ns : std::min(min_ns, other.min_ns);
  max_ns = std::max(max_ns, other.max_ns);
  launches += other.launches;
  timed_launches += other.timed_launches;
  timed_ns += other.timed_ns;
  is_split_by_estimate |= other.is_split_by_estimate;
  has_replayed_nodes |= other.has_replayed_nodes;
  for (const auto& [path, share] : other.nvtx) {
    NvtxShare& own = nvtx[path];
    own = {path, own.launches + share.launches, own.total_ns + share.total_ns};
  }
  if (shape.unstudied_reason.empty()) shape.unstudied_reason = other.shape.unstudied_reason;
  if (other.study && (!study || other.study->richness() > study->richness())) study = std::move(other.study);
  live.add(other.live);
  disturbed.add(other.disturbed);
  overlapped.add(other.overlapped);
}

}  // namespace dramlens::report
