#include "report/program/process_steps.h"

#include <cmath>

#include "report/analysis/compiled_variants.h"
#include "report/program/step_finder.h"

namespace dramlens::report {
namespace {

double median_of(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

// Streams overlap, so it is not their sum.
double busy_ns(std::span<const Launch> launches) {
  std::vector<Launch> by_start(launches.begin(), launches.end());
  std::ranges::sort(by_start, {}, &Launch::start_ns);
  int64_t busy = 0;
  int64_t until = INT64_MIN;
  for (const Launch& launch : by_start) {
    const int64_t from = std::max(until, launch.start_ns);
    until = std::max(until, launch.start_ns + launch.duration_ns);
    busy += until - from;
  }
  return static_cast<double>(busy);
}

// A kernel whose size drifts is still the same work, and a library may choose another kernel for it.
uint64_t kind_of(const Shape& shape, Id scope, const Place& place) {
  const bool is_enough = place.operation && shape.kind != WorkKind::graph;
  return uint64_t{scope} << 32U | (is_enough ? 0 : static_cast<uint32_t>(std::hash<std::string>()(shape.name)));
}

// For each graph whose nodes have no times, and so are not listed: their sites, with their launches in one of its own.
std::map<Id, std::map<size_t, double>> unlisted_nodes(const Profile& profile, const SiteOf& site_of) {
  std::vector<double> launches(profile.shapes.size() + 1);
  for (const Tally& tally : profile.tallies) launches[tally.shape] += static_cast<double>(tally.launches);
  std::map<Id, std::map<size_t, double>> nodes;
  for (const Tally& tally : profile.tallies) {
    const Id graph = profile.shapes[tally.shape - 1].graph;
    const auto site =
        graph != 0 ? site_of({.shape = tally.shape, .nvtx = tally.nvtx, .scope = tally.scope}) : std::nullopt;
    if (site && launches[graph] > 0) nodes[graph][*site] += static_cast<double>(tally.launches) / launches[graph];
  }
  for (const Launch& launch : profile.launches) nodes.erase(profile.shapes[launch.shape - 1].graph);
  return nodes;
}

}  // namespace

std::optional<ProcessSteps> steps_of(const Profile& profile, ProcessPlaces& places, const PlaceTable& table,
                                     const SiteOf& site_of) {
  const auto shape_of = [&](const auto& row) -> const Shape& { return profile.shapes[row.shape - 1]; };
  const auto kind_of_row = [&](const auto& row) {
    return kind_of(shape_of(row), row.scope, table.place(places.of(row.scope)));
  };
  const auto new_ranges = [&](const auto& row) {
    return row.nvtx != 0 ? new_ranges_in(profile.nvtx_paths[row.nvtx - 1]) : std::vector<std::string>();
  };
  const std::vector<bool> is_tuning = autotuner_scopes(profile);
  std::vector<Launch> launches;
  std::ranges::copy_if(profile.launches, std::back_inserter(launches), [&](const Launch& each) {
    return each.sequence != 0 && !is_tuning[each.scope] && site_of(each);
  });
  // A graph comes before its nodes.
  std::ranges::stable_sort(launches, {},
                           [&](const Launch& each) { return std::pair(each.sequence, shape_of(each).graph); });
  std::vector<StepOperation> operations;
  std::vector<size_t> launch_of_operation;
  for (size_t i = 0; i < launches.size(); ++i) {
    const Shape& shape = shape_of(launches[i]);
    if (shape.graph != 0) continue;
    const bool is_in_optimizer = table.place(places.of(launches[i].scope)).phase == Phase::optimizer;
    operations.push_back(
        {kind_of_row(launches[i]), is_in_optimizer, shape.kind == WorkKind::graph, new_ranges(launches[i])});
    launch_of_operation.push_back(i);
  }
  std::optional<FoundSteps> found = find_steps(operations);
  // Routine launches are not listed, and they may have been inside the ranges.
  const auto is_whole = [&](const FoundSteps::Stretch& step) {
    const auto sequence = [&](size_t operation) { return launches[launch_of_operation[operation]].sequence; };
    return sequence(step.end) - sequence(step.first) == step.end - step.first;
  };
  if (found && !found->range.empty() &&
      !(found->are_alike ? std::ranges::any_of(found->steady, is_whole)
                         : std::ranges::all_of(found->steady, is_whole))) {
    for (StepOperation& operation : operations) operation.new_ranges.clear();
    found = find_steps(operations);
  }
  if (!found) return std::nullopt;

  Steps steps{.found_by = found->found_by};
  // Launches without a time, and those past the cap on single ones, are in the tallies alone.
  const auto [step_start, step_end] = found->steady.front();
  const uint64_t anchor = operations[step_start].kind;
  const auto anchors_in = [&](size_t first, size_t end) {
    return static_cast<double>(
        std::ranges::count(std::span(operations).subspan(first, end - first), anchor, &StepOperation::kind));
  };
  double anchors = 0;
  for (const Tally& tally : profile.tallies) {
    if (shape_of(tally).graph == 0 && kind_of_row(tally) == anchor) anchors += static_cast<double>(tally.launches);
  }
  // A stretch that is listed may begin anywhere in its step.
  steps.count = anchors <= anchors_in(0, operations.size())
                    ? found->count
                    : found->warm_up_steps +
                          std::llround((anchors - anchors_in(0, step_start)) / anchors_in(step_start, step_end));
  if (!found->range.empty()) {
    uint64_t begun = 0;
    for (const Tally& tally : profile.tallies) {
      if (shape_of(tally).graph == 0) begun += tally.launches * std::ranges::count(new_ranges(tally), found->range);
    }
    steps.count = std::max<uint64_t>(found->are_alike ? steps.count : found->count, begun);
  }
  std::vector<FoundSteps::Stretch> steady;
  std::vector<double> busy;
  std::vector<double> unhindered;
  std::vector<double> untimed;
  const bool has_routine = std::ranges::any_of(profile.tallies, [](const Tally& tally) { return tally.routine != 0; });
  std::map<Id, std::map<size_t, double>> nodes = unlisted_nodes(profile, site_of);
  const double each_step = 1.0 / static_cast<double>(found->steady.size());
  for (const auto& [first, end] : found->steady) {
    const Launch& next = launches[launch_of_operation[end]];
    const std::span<const Launch> step(&launches[launch_of_operation[first]], &next);
    for (const Launch& launch : step) {
      steps.site_launches[site_of(launch).value_or(0)] += each_step;
      for (const auto& [site, in_graph] : nodes[launch.shape]) steps.site_launches[site] += each_step * in_graph;
    }
    busy.push_back(busy_ns(step));
    if (found->are_alike) steady.push_back({launch_of_operation[first], launch_of_operation[end]});
    if (next.is_in_range || std::ranges::any_of(step, &Launch::is_in_range)) continue;
    // Whole steps are missing from it if they were routine, and those ran at the program's own speed.
    const double length = static_cast<double>(next.sequence - step.front().sequence) / static_cast<double>(end - first);
    if (length == 1 || has_routine) {
      (length == 1 ? unhindered : untimed)
          .push_back(static_cast<double>(next.start_ns - step.front().start_ns) / length);
    }
  }
  steps.gpu_ns = {.value = median_of(busy), .basis = Basis::derived};
  // A study can hold up a step without counting any of its launches.
  steps.wall_ns = !untimed.empty() || unhindered.size() >= 3
                      ? Figure{.value = median_of(untimed.empty() ? unhindered : untimed), .basis = Basis::derived}
                      : Figure{.missing = "counting held up nearly every step; a longer run or --mode sample shows it"};
  return ProcessSteps{std::move(steps), std::move(launches), std::move(steady)};
}

}  // namespace dramlens::report
