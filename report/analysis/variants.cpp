#include "report/analysis/variants.h"

#include <algorithm>
#include <cmath>

#include "profile/demangle.h"
#include "report/analysis/asked_metrics.h"
#include "report/analysis/compiled_variants.h"
#include "report/analysis/launch_shares.h"
#include "report/analysis/series_fit.h"

namespace dramlens::report {
namespace {

void add_observation(std::vector<Evidence>& variants, const Readings& readings, const Observation& observation) {
  Evidence found{.study = readings.study(observation),
                 .live = readings.live(observation, Role::live),
                 .disturbed = readings.live(observation, Role::disturbed),
                 .overlapped = readings.live(observation, Role::overlapped)};
  if (counted_launches(found) == 0) return;
  found.first_counted = readings.first_counted(observation, found.live.launches != 0 ? Role::live : Role::disturbed);
  const auto alike = std::ranges::find_if(variants, [&](const Evidence& known) {
    return observation.method != Method::imported && found.has_traffic_like(known).value_or(true);
  });
  alike != variants.end() ? alike->add(std::move(found)) : variants.push_back(std::move(found));
}

// Gives the variants the shape's launches and time.
void divide(const Evidence& whole, std::span<const TimedLaunch> timed, std::vector<Evidence>& variants) {
  const std::vector<VariantShare> shares = share_launches(variants, whole.launches, timed);
  uint64_t counted = 0;
  VariantShare all;
  for (size_t i = 0; i < variants.size(); ++i) {
    counted += counted_launches(variants[i]);
    all = {all.launches + shares[i].launches, all.time + shares[i].time};
  }
  // Rounding running totals keeps the sums exact.
  VariantShare so_far;
  for (size_t i = 0; i < variants.size(); ++i) {
    Evidence& variant = variants[i];
    const double launches_before = so_far.launches / all.launches;
    const double time_before = all.time > 0 ? so_far.time / all.time : launches_before;
    so_far = {so_far.launches + shares[i].launches, so_far.time + shares[i].time};
    const double launches_after = so_far.launches / all.launches;
    const double time_after = all.time > 0 ? so_far.time / all.time : launches_after;
    const auto part = [](auto total, double from, double to) {
      return static_cast<decltype(total)>(std::llround(to * total) - std::llround(from * total));
    };
    Evidence share = whole;
    share.launches = part(whole.launches, launches_before, launches_after);
    share.timed_launches = part(whole.timed_launches, launches_before, launches_after);
    share.timed_ns = part(whole.timed_ns, time_before, time_after);
    share.is_split_by_estimate = variants.size() > 1 && counted < whole.launches;
    share.drift = shares[i].drift * static_cast<double>(share.launches);
    share.changes_within_places = variants.size() > 1 || share.drift != 0;
    share.doubt = shares[i].doubt * static_cast<double>(share.launches);
    for (auto& [path, range] : share.nvtx) {
      range.launches = part(range.launches, launches_before, launches_after);
      range.total_ns = part(range.total_ns, time_before, time_after);
    }
    variant.first_counted.clear();
    share.add(std::move(variant));
    variant = std::move(share);
  }
}

PlaceSums sums_of(const Tally& tally, double counted_bytes) {
  if (tally.counted == 0) return {};
  const auto counted = static_cast<double>(tally.counted);
  const auto launches = static_cast<double>(tally.launches);
  // Those are not in the kernel's live mean.
  const double share = tally.is_disturbed ? 0 : 1;
  return {share * counted, share * counted_bytes, launches, counted_bytes * launches / counted,
          launches * launches / counted};
}

void add_tally(Evidence& shape, const Tally& tally, const std::string& path, const std::string& mode) {
  const uint64_t timed = tally.total_ns > 0 ? tally.launches - std::min(tally.untimed, tally.launches) : 0;
  // Fewer are patched in any run, so the others came after the limit on timed calls.
  const bool is_sampled = mode == "instrument" && timed != 0 && tally.untimed > 100;
  Evidence part{.launches = tally.launches,
                .timed_launches = timed,
                .timed_ns = tally.total_ns,
                .min_ns = tally.min_ns,
                .max_ns = tally.max_ns,
                .is_time_estimated = tally.routine != 0 || is_sampled};
  const double scale = timed != 0 ? static_cast<double>(tally.launches) / static_cast<double>(timed) : 0;
  part.nvtx[path] = {path, tally.launches, std::llround(scale * static_cast<double>(tally.total_ns))};
  part.reads_by_place = sums_of(tally, tally.dram_read);
  // After a flush, L2 has nothing to write back.
  if (!tally.is_disturbed) part.writes_by_place = sums_of(tally, tally.dram_write);
  shape.add(std::move(part));
}

}  // namespace

std::vector<std::vector<Evidence>> gather_variants(const Profile& profile, const Readings& readings) {
  std::vector<std::vector<Evidence>> variants(profile.shapes.size());
  std::vector<Evidence> wholes(profile.shapes.size());
  for (const Observation& observation : profile.observations) {
    if (observation.shape == 0) continue;
    add_observation(variants[observation.shape - 1], readings, observation);
    const Id graph = profile.shapes[observation.shape - 1].graph;
    if (graph != 0 && observation.method == Method::replay) wholes[graph - 1].has_replayed_nodes = true;
  }
  const std::vector<bool> is_tuning = autotuner_scopes(profile);
  for (const Tally& tally : tallies_for_report(profile)) {
    (is_tuning[tally.scope] ? wholes[tally.shape - 1].is_tuned : wholes[tally.shape - 1].is_used) = true;
    add_tally(wholes[tally.shape - 1], tally, tally.nvtx != 0 ? profile.nvtx_paths[tally.nvtx - 1].path : "",
              profile.process.mode);
  }
  const std::vector<std::vector<TimedLaunch>> timed = timed_launches(profile);
  const std::vector<std::string> metrics = asked_metrics(profile.process.settings);
  for (const Shape& shape : profile.shapes) {
    Evidence whole = std::move(wholes[shape.id - 1]);
    std::vector<Evidence>& own = variants[shape.id - 1];
    whole.shape = shape;
    whole.shape.name = demangle(shape.name);
    whole.mode = profile.process.mode;
    whole.asked_metrics = metrics;
    whole.has_notes_on_run = !profile.notices.empty() || !profile.process.complete;
    if (shape.device != 0) whole.device = profile.devices[shape.device - 1];
    if (shape.graph != 0) {
      const Shape& graph = profile.shapes[shape.graph - 1];
      whole.graph_name = graph.name;
      if (shape.unstudied_reason.empty()) whole.shape.unstudied_reason = graph.unstudied_reason;
    }
    own.empty() ? own.push_back(std::move(whole)) : divide(whole, timed[shape.id - 1], own);
    std::erase_if(own, [](const Evidence& variant) { return variant.launches == 0; });
  }
  fit_series(profile, variants);
  return variants;
}

}  // namespace dramlens::report
