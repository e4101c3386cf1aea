#include "report/program/tensor_lists.h"

#include <algorithm>

namespace dramlens::report {
namespace {

// That many of PyTorch's launches cover 170 GB, so more are a loop.
constexpr size_t most_launches = 2048;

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

// It moves a good part of a tensor, but not all, and the next launch gets the same pointer.
bool leaves_work_to(const ListLaunch& launch, const ListLaunch& next) {
  if (launch.studied == nullptr) return false;
  const double much = negligible_part * (launch.studied->read_by_sms + launch.studied->stored);
  return std::ranges::any_of(launch.operands, [&](const Operand& operand) {
    const double seen = seen_once(*launch.studied, operand.argument_offset);
    const auto is_same = [&](const Operand& other) {
      return other.allocation == operand.allocation && other.extent == operand.extent;
    };
    return seen > much && seen < 0.9 * operand.extent && std::ranges::any_of(next.operands, is_same);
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

// Unless they are views of a flat buffer. A few pointers past a start are then old ones that were half overwritten.
bool has_whole_tensors(std::span<const ListLaunch> run) {
  size_t pointers = 0;
  size_t past_start = 0;
  for (const ListLaunch& launch : run) {
    pointers += launch.operands.size();
    past_start += std::ranges::count_if(launch.operands, &Operand::is_past_start);
  }
  return 8 * past_start < pointers;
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

// Empty if their sizes are not what was moved.
std::vector<ListMember> members_by(const ArgumentTraffic& studied, std::span<const ListLaunch> run) {
  const std::map<uint32_t, Moved> directions = directions_in(studied);
  const bool are_whole = has_whole_tensors(run);
  std::vector<ListMember> members;
  std::map<Id, size_t> member_of;
  for (size_t launch = 0; launch < run.size(); ++launch) {
    for (size_t i = 0; i < run[launch].operands.size(); ++i) {
      const Operand& operand = run[launch].operands[i];
      if (are_whole && operand.is_past_start) continue;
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

}  // namespace

bool may_have_lists(std::span<const ListLaunch> run) {
  return run.size() <= most_launches && std::ranges::any_of(run, has_many_operands);
}

std::optional<std::vector<ListMember>> members_of_lists(std::span<const ListLaunch> run) {
  if (run.size() > most_launches) return std::nullopt;
  if (const auto unlike = std::ranges::find_if(run, is_unlike_its_study); unlike != run.end())
    return members_by(*unlike->studied, run);
  const auto partial = std::ranges::adjacent_find(run, leaves_work_to);
  if (partial == run.end()) return std::nullopt;
  // Launches that look a few things up in one table are like this too, and their studies do fit them.
  std::vector<ListMember> members = members_by(*partial->studied, run);
  return members.empty() ? std::nullopt : std::optional(std::move(members));
}

}  // namespace dramlens::report
