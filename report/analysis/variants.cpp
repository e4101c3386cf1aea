#include "report/analysis/variants.h"

#include <algorithm>
#include <cmath>

#include "profile/demangle.h"
#include "report/analysis/asked_metrics.h"
#include "report/analysis/graph_stalls.h"

namespace dramlens::report {
namespace {

uint64_t counted_launches(const Evidence& variant) {
  const uint64_t live = variant.live.launches + variant.disturbed.launches + variant.overlapped.launches;
  return live != 0 ? live : variant.study ? variant.study->launches : 0;
}

void add_observation(std::vector<Evidence>& variants, const Readings& readings, const Observation& observation) {
  Evidence found{.study = readings.study(observation),
                 .live = readings.live(observation, Role::live),
                 .disturbed = readings.live(observation, Role::disturbed),
                 .overlapped = readings.live(observation, Role::overlapped)};
  if (counted_launches(found) == 0) return;
  const auto alike = std::ranges::find_if(variants, [&](const Evidence& known) {
    return observation.method != Method::imported && found.has_traffic_like(known).value_or(true);
  });
  alike != variants.end() ? alike->add(std::move(found)) : variants.push_back(std::move(found));
}

double counted_time(const Evidence& variant) {
  const auto duration = variant.study ? variant.study->counts.find(counter::duration) : std::nullopt;
  return static_cast<double>(counted_launches(variant)) *
         variant.best_live().mean(counter::duration).value_or(duration.value_or(1));
}

// Gives the variants the shape's launches and time, in the proportions that were counted.
void divide(const Evidence& whole, std::vector<Evidence>& variants) {
  double counted = 0;
  double time = 0;
  for (const Evidence& variant : variants) {
    counted += static_cast<double>(counted_launches(variant));
    time += counted_time(variant);
  }
  // Rounding running totals keeps the sums exact.
  double counted_so_far = 0;
  double time_so_far = 0;
  for (Evidence& variant : variants) {
    const double launches_before = counted_so_far / counted;
    const double time_before = time > 0 ? time_so_far / time : launches_before;
    counted_so_far += static_cast<double>(counted_launches(variant));
    time_so_far += counted_time(variant);
    const double time_after = time > 0 ? time_so_far / time : counted_so_far / counted;
    const auto part = [](auto total, double from, double to) {
      return static_cast<decltype(total)>(std::llround(to * total) - std::llround(from * total));
    };
    Evidence share = whole;
    share.launches = part(whole.launches, launches_before, counted_so_far / counted);
    share.timed_launches = part(whole.timed_launches, launches_before, counted_so_far / counted);
    share.timed_ns = part(whole.timed_ns, time_before, time_after);
    share.is_split_by_estimate = variants.size() > 1 && counted < static_cast<double>(whole.launches);
    for (auto& [path, range] : share.nvtx) {
      range.launches = part(range.launches, launches_before, counted_so_far / counted);
      range.total_ns = part(range.total_ns, time_before, time_after);
    }
    share.add(std::move(variant));
    variant = std::move(share);
  }
}

void add_tally(Evidence& shape, const Tally& tally, const std::string& path) {
  const uint64_t timed = tally.total_ns > 0 ? tally.launches - std::min(tally.untimed, tally.launches) : 0;
  Evidence part{.launches = tally.launches,
                .timed_launches = timed,
                .timed_ns = tally.total_ns,
                .min_ns = tally.min_ns,
                .max_ns = tally.max_ns};
  const double scale = timed != 0 ? static_cast<double>(tally.launches) / static_cast<double>(timed) : 0;
  part.nvtx[path] = {path, tally.launches, std::llround(scale * static_cast<double>(tally.total_ns))};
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
  for (const Tally& tally : tallies_without_graph_stalls(profile)) {
    add_tally(wholes[tally.shape - 1], tally, tally.nvtx != 0 ? profile.nvtx_paths[tally.nvtx - 1].path : "");
  }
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
    own.empty() ? own.push_back(std::move(whole)) : divide(whole, own);
    std::erase_if(own, [](const Evidence& variant) { return variant.launches == 0; });
  }
  return variants;
}

}  // namespace dramlens::report
