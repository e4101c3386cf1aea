#include "report/program/tensor_lists.h"

#include <algorithm>

namespace dramlens::report {
namespace {

bool has_many_operands(const ListLaunch& launch) {
  return launch.operands.size() >= 8;
}

double larger_side(const Moved& bytes) {
  return std::max(bytes.read, bytes.written);
}

// What the study saw at an offset, without what it moved twice.
double seen_once(const ArgumentTraffic& studied, uint32_t offset) {
  const ArgumentTraffic::Argument seen = studied.at(offset);
  return std::min(larger_side(seen.moved), seen.extent);
}

bool is_unlike_its_study(const ListLaunch& launch) {
  if (launch.studied == nullptr || !has_many_operands(launch)) return false;
  const double slack = negligible_part * (launch.studied->read_by_sms + launch.studied->stored);
  return std::ranges::any_of(launch.operands, [&](const Operand& operand) {
    return seen_once(*launch.studied, operand.argument_offset) > 2 * operand.extent + slack;
  });
}

// For the offsets at which the study saw a tensor moved: 1 if it was read, and 1 if it was written.
std::map<uint32_t, Moved> directions_in(const ArgumentTraffic& studied) {
  std::map<uint32_t, Moved> directions;
  const double much = negligible_part * (studied.read_by_sms + studied.stored);
  for (const auto& [offset, seen] : studied.by_offset) {
    const double most = larger_side(seen.moved);
    if (most <= std::min(much, seen.extent / 2)) continue;
    directions[offset] = {seen.moved.read > most / 4 ? 1.0 : 0.0, seen.moved.written > most / 4 ? 1.0 : 0.0};
  }
  return directions;
}

// The lists have room for more than a launch takes, and the rest holds whatever was there before.
bool is_in_use(std::span<const ListLaunch> run, size_t index, const Operand& operand) {
  if (index != 0) {
    return std::ranges::none_of(run[index - 1].operands, [&](const Operand& earlier) {
      return earlier.argument_offset == operand.argument_offset && earlier.allocation == operand.allocation;
    });
  }
  const ListLaunch& first = run.front();
  return first.studied == nullptr || is_unlike_its_study(first) ||
         seen_once(*first.studied, operand.argument_offset) > 0;
}

// A kernel that only writes is judged by its stores, which are known only where it was studied.
bool sizes_bear_out(std::span<const ListMember> members, std::span<const ListLaunch> run) {
  Moved by_size;
  for (const ListMember& member : members) by_size += member.touched;
  Moved seen;
  for (const auto& [operands, studied, read] : run)
    seen += studied != nullptr ? Moved{studied->read_by_sms, studied->stored} : Moved{read, 0};
  const auto side = by_size.read > 0 ? &Moved::read : &Moved::written;
  return std::max(by_size.*side, seen.*side) < 1.5 * std::min(by_size.*side, seen.*side);
}

}  // namespace

bool may_have_lists(std::span<const ListLaunch> run) {
  // That many of PyTorch's launches cover 170 GB, so more are a loop.
  constexpr size_t most_launches = 2048;
  return run.size() <= most_launches && std::ranges::any_of(run, has_many_operands);
}

std::optional<std::vector<ListMember>> members_of_lists(std::span<const ListLaunch> run) {
  const auto unlike = std::ranges::find_if(run, is_unlike_its_study);
  if (unlike == run.end()) return std::nullopt;
  const std::map<uint32_t, Moved> directions = directions_in(*unlike->studied);
  std::vector<ListMember> members;
  std::map<Id, size_t> member_of;
  for (size_t launch = 0; launch < run.size(); ++launch) {
    for (size_t i = 0; i < run[launch].operands.size(); ++i) {
      const Operand& operand = run[launch].operands[i];
      const auto next = directions.upper_bound(operand.argument_offset);
      if (next == directions.begin() || !is_in_use(run, launch, operand)) continue;
      const Moved& direction = std::prev(next)->second;
      const auto [entry, is_new] = member_of.try_emplace(operand.allocation, members.size());
      if (is_new) members.push_back({launch, i});
      Moved& touched = members[entry->second].touched;
      touched = {std::max(touched.read, direction.read * operand.extent),
                 std::max(touched.written, direction.written * operand.extent)};
    }
  }
  if (!sizes_bear_out(members, run)) members.clear();
  return members;
}

}  // namespace dramlens::report
