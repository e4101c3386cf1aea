#include "report/program/site_tensors.h"

#include <set>
#include <unordered_map>
#include <utility>

#include "profile/series.h"
#include "report/program/tensor_lists.h"

namespace dramlens::report {
namespace {

using Launches = std::span<const RecordedLaunch* const>;

// A loop over tensors repeats, and the recording may have stopped in the middle of a round.
Launches whole_rounds(Launches launches) {
  for (size_t period = 1; 2 * period <= launches.size(); ++period) {
    size_t alike = period;
    while (alike < launches.size() &&
           launches[launches.size() - 1 - alike]->tensors == launches[launches.size() - 1 - alike + period]->tensors)
      ++alike;
    if (alike >= 2 * period && 4 * alike >= 3 * launches.size()) return launches.last(alike / period * period);
  }
  return launches;
}

TensorShares mean_of(Launches recorded, bool is_all) {
  TensorShares mean;
  const Launches launches = is_all ? recorded : whole_rounds(recorded);
  double weights = 0;
  for (const RecordedLaunch* launch : launches) weights += launch->weight;
  for (const RecordedLaunch* launch : launches) {
    const auto& tensors = launch->tensors;
    const OperandShares& division = launch->division;
    mean.is_estimated |= division.is_estimated;
    const double weight = launch->weight / weights;
    for (size_t i = 0; i < tensors.size(); ++i) {
      const Moved& share = division.shares[i];
      if (tensors[i] && share.both() > 0) mean.shares[*tensors[i]] += {weight * share.read, weight * share.written};
    }
  }
  mean.is_estimated |= !is_all;
  return mean;
}

void treat_as_one_call(std::span<RecordedLaunch> run, const std::vector<ListMember>& members) {
  RecordedLaunch whole{.division = {.is_estimated = true}, .has_lists = true};
  Moved all;
  for (const auto& [launch, operand, touched] : members) {
    whole.accesses.push_back(run[launch].accesses[operand]);
    whole.tensors.push_back(run[launch].tensors[operand]);
    whole.division.touched.push_back(touched);
    all += touched;
  }
  for (const Moved& touched : whole.division.touched)
    whole.division.shares.push_back(
        {touched.read / std::max(all.read, 1.0), touched.written / std::max(all.written, 1.0)});
  whole.call = run.front().call;
  for (RecordedLaunch& launch : run) launch = {.call = launch.call, .has_lists = true, .continues_lists = true};
  run.front() = std::move(whole);
}

// `as_lists` has an element for each of `recorded`.
void find_lists(const Profile& profile, std::vector<RecordedLaunch>& recorded, std::span<const ListLaunch> as_lists) {
  const auto follows = [&profile](const Launch& earlier, const Launch& later) {
    return later.sequence == earlier.sequence + 1 && later.scope == earlier.scope &&
           profile.shapes[later.shape - 1].name == profile.shapes[earlier.shape - 1].name;
  };
  std::unordered_map<uint64_t, Launch> timed;
  for (const Launch& launch : profile.launches) timed.emplace(launch.sequence, launch);
  std::set<uint64_t> of_cut_calls;
  for (size_t first = 0, end = 1; first < recorded.size(); first = end++) {
    while (end < recorded.size() && follows(recorded[end - 1].call, recorded[end].call)) ++end;
    const std::span lists = as_lists.subspan(first, end - first);
    const std::span run = std::span(recorded).subspan(first, end - first);
    const auto before = timed.find(run.front().call.sequence - 1);
    const auto after = timed.find(run.back().call.sequence + 1);
    const bool is_cut = (before != timed.end() && follows(before->second, run.front().call)) ||
                        (after != timed.end() && follows(run.back().call, after->second));
    if (!is_cut) {
      if (const auto members = members_of_lists(lists)) treat_as_one_call(run, *members);
    } else if (may_have_lists(lists)) {
      for (const RecordedLaunch& launch : run) of_cut_calls.insert(launch.call.sequence);
    }
  }
  // Their tensors would get the bytes of the whole call.
  std::erase_if(recorded, [&](const RecordedLaunch& launch) { return of_cut_calls.contains(launch.call.sequence); });
}

// The recorded launches of one kernel from one scope, by their grids' sizes.
using LaunchesByGrid = std::map<uint64_t, std::vector<const RecordedLaunch*>>;

Launches nearest_in_size(const LaunchesByGrid& launches, uint64_t blocks) {
  const auto distance = [blocks](const auto& each) {
    return std::max(each.first, blocks) - std::min(each.first, blocks);
  };
  return std::ranges::min_element(launches, {}, distance)->second;
}

}  // namespace

std::vector<RecordedLaunch> recorded_launches(const Profile& profile,
                                              const std::vector<std::optional<uint32_t>>& tensors,
                                              const std::vector<ShapeTraffic>& shapes) {
  // Graphs' nodes are recorded later than they ran.
  std::vector<Access> accesses = profile.accesses;
  std::ranges::stable_sort(accesses, {}, &Access::sequence);
  std::vector<RecordedLaunch> recorded;
  std::vector<ListLaunch> as_lists;
  std::vector<std::optional<uint64_t>> last_use(profile.allocations.size() + 1);
  for (auto first = accesses.begin(); first != accesses.end();) {
    const auto last = std::find_if(first, accesses.end(), [&](const Access& each) {
      return each.sequence != first->sequence || each.shape != first->shape;
    });
    const std::span<const Access> of_launch(std::exchange(first, last), last);
    const auto [sequence, shape_id, scope] = std::tuple(of_launch[0].sequence, of_launch[0].shape, of_launch[0].scope);
    const auto read = shapes[shape_id].read_by_scope.find(scope);
    if (read == shapes[shape_id].read_by_scope.end()) continue;
    const Shape& shape = profile.shapes[shape_id - 1];
    RecordedLaunch launch{{.shape = shape_id, .sequence = sequence, .scope = scope},
                          {of_launch.begin(), of_launch.end()}};
    std::vector<Operand> operands;
    std::set<std::pair<Id, uint64_t>> pointers;
    for (const Access& access : of_launch) {
      const std::optional<uint64_t>& used = last_use[access.allocation];
      operands.push_back({access.argument_offset,
                          static_cast<double>(profile.allocations[access.allocation - 1].bytes - access.position),
                          access.is_first, used ? std::optional(sequence - *used) : std::nullopt,
                          !pointers.emplace(access.allocation, access.position).second, access.allocation,
                          access.position != 0});
      launch.tensors.push_back(tensors[access.allocation]);
    }
    for (const Access& access : of_launch) last_use[access.allocation] = sequence;
    const double l2_bytes = shape.device != 0 ? static_cast<double>(profile.devices[shape.device - 1].l2_bytes) : 0;
    const std::optional<ArgumentTraffic>& studied = shapes[shape_id].arguments;
    launch.division = share_among(operands, shape.kind, studied, {read->second, shapes[shape_id].cold_read}, l2_bytes);
    // Past a family's limit, launches on tensors of any size share one shape.
    if (shape.arguments == 0 && shape.kind == WorkKind::kernel && shape.graph == 0 && operands.size() == 1)
      launch.weight = operands[0].extent;
    recorded.push_back(std::move(launch));
    as_lists.push_back({std::move(operands), studied ? &*studied : nullptr, read->second});
  }
  find_lists(profile, recorded, as_lists);
  return recorded;
}

std::map<ShapeAndScope, TensorShares> tensor_shares(const Profile& profile,
                                                    const std::vector<RecordedLaunch>& recorded) {
  std::map<ShapeAndScope, std::vector<const RecordedLaunch*>> by_site;
  std::map<std::pair<std::string_view, Id>, LaunchesByGrid> by_place;
  const RecordedLaunch* first_of_call = nullptr;
  const auto add_once = [&first_of_call](std::vector<const RecordedLaunch*>& calls) {
    if (calls.empty() || calls.back() != first_of_call) calls.push_back(first_of_call);
  };
  for (const RecordedLaunch& launch : recorded) {
    const Shape& shape = profile.shapes[launch.call.shape - 1];
    if (!launch.continues_lists) first_of_call = &launch;
    // Its lists could not be made out, and the calls of other steps may tell.
    if (first_of_call->accesses.empty()) continue;
    add_once(by_site[{launch.call.shape, launch.call.scope}]);
    add_once(by_place[{shape.name, launch.call.scope}][blocks_in(shape.grid)]);
  }
  std::map<ShapeAndScope, uint64_t> launches;
  for (const Tally& tally : profile.tallies) launches[{tally.shape, tally.scope}] += tally.launches;
  std::map<ShapeAndScope, TensorShares> shares;
  for (const auto& [site, count] : launches) {
    const Shape& shape = profile.shapes[site.first - 1];
    if (const auto own = by_site.find(site); own != by_site.end()) {
      shares[site] = mean_of(own->second, own->second.size() >= count);
    } else if (const auto others = by_place.find({shape.name, site.second}); others != by_place.end()) {
      // No pointers are noted once the step is known, and padding in the arguments makes new shapes at any time.
      shares[site] = mean_of(nearest_in_size(others->second, blocks_in(shape.grid)), false);
    }
  }
  return shares;
}

}  // namespace dramlens::report
