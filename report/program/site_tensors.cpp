#include "report/program/site_tensors.h"

#include <set>
#include <utility>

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
  TensorShares mean{.launches = recorded.size()};
  const Launches launches = is_all ? recorded : whole_rounds(recorded);
  const auto count = static_cast<double>(launches.size());
  for (const RecordedLaunch* launch : launches) {
    const auto& [accesses, tensors, division] = *launch;
    mean.is_estimated |= division.is_estimated;
    for (size_t i = 0; i < tensors.size(); ++i) {
      const Moved& share = division.shares[i];
      if (tensors[i] && share.both() > 0) mean.shares[*tensors[i]] += {share.read / count, share.written / count};
    }
  }
  mean.is_estimated |= !is_all;
  return mean;
}

}  // namespace

std::vector<RecordedLaunch> recorded_launches(const Profile& profile,
                                              const std::vector<std::optional<uint32_t>>& tensors,
                                              const std::vector<ShapeTraffic>& shapes) {
  // Graphs' nodes are recorded later than they ran.
  std::vector<Access> accesses = profile.accesses;
  std::ranges::stable_sort(accesses, {}, &Access::sequence);
  std::vector<RecordedLaunch> recorded;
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
    RecordedLaunch launch{{of_launch.begin(), of_launch.end()}};
    std::vector<Operand> operands;
    std::set<std::pair<Id, uint64_t>> pointers;
    for (const Access& access : of_launch) {
      const std::optional<uint64_t>& used = last_use[access.allocation];
      operands.push_back({access.argument_offset,
                          static_cast<double>(profile.allocations[access.allocation - 1].bytes - access.position),
                          access.is_first, used ? std::optional(sequence - *used) : std::nullopt,
                          !pointers.emplace(access.allocation, access.position).second});
      launch.tensors.push_back(tensors[access.allocation]);
    }
    for (const Access& access : of_launch) last_use[access.allocation] = sequence;
    const double l2_bytes = shape.device != 0 ? static_cast<double>(profile.devices[shape.device - 1].l2_bytes) : 0;
    launch.division = share_among(operands, shape.kind, shapes[shape_id].arguments, read->second, l2_bytes);
    recorded.push_back(std::move(launch));
  }
  return recorded;
}

std::map<ShapeAndScope, TensorShares> tensor_shares(const Profile& profile,
                                                    const std::vector<RecordedLaunch>& recorded) {
  std::map<ShapeAndScope, std::vector<const RecordedLaunch*>> by_site;
  for (const RecordedLaunch& launch : recorded)
    by_site[{launch.accesses[0].shape, launch.accesses[0].scope}].push_back(&launch);
  std::map<ShapeAndScope, uint64_t> launches;
  for (const Tally& tally : profile.tallies) launches[{tally.shape, tally.scope}] += tally.launches;
  std::map<ShapeAndScope, TensorShares> shares;
  for (const auto& [key, some] : by_site) shares[key] = mean_of(some, some.size() >= launches[key]);
  return shares;
}

}  // namespace dramlens::report
