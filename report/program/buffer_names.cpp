#include "report/program/buffer_names.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "profile/counters.h"

namespace dramlens::report {
namespace {

struct ArgumentUse {
  Id shape = 0;
  std::string_view name;
  bool is_pooled = false;
};

// By shape: the largest allocation of each argument, summed.
std::vector<double> operand_bytes(const Profile& profile) {
  std::map<std::pair<Id, uint32_t>, uint64_t> largest;
  for (const Access& access : profile.accesses) {
    uint64_t& bytes = largest[{access.shape, access.argument_offset}];
    bytes = std::max(bytes, profile.allocations[access.allocation - 1].bytes);
  }
  std::vector<double> sums(profile.shapes.size() + 1);
  for (const auto& [argument, bytes] : largest) sums[argument.first] += static_cast<double>(bytes);
  return sums;
}

void name_window(Window& window, const std::vector<ArgumentUse>& uses) {
  std::vector<std::string_view> names;
  for (const ArgumentUse& use : uses) {
    if (std::ranges::count(names, use.name) == 0) names.push_back(use.name);
  }
  if (names.size() == 1 && (window.name.empty() || std::ranges::any_of(uses, &ArgumentUse::is_pooled)))
    window.name = names[0];
  if (names.size() == 2) window.name = fmt::format("{} or {}", names[0], names[1]);
  if (names.size() > 2) window.name = fmt::format("{} or one of {} others", names[0], names.size() - 1);
}

}  // namespace

void name_buffers(Profile& profile, const std::function<const std::string*(Id)>& tensor_name) {
  const auto argument_of = [&](Id id, uint32_t offset) {
    const Shape& shape = profile.shapes[id - 1];
    return std::tuple(std::string_view(shape.name), shape.grid, shape.block, shape.graph, offset);
  };
  std::map<decltype(argument_of(0, 0)), std::vector<ArgumentUse>> uses;
  std::set<std::tuple<Id, uint32_t, const std::string*>> seen;
  for (const Access& access : profile.accesses) {
    const std::string* name = tensor_name(access.allocation);
    if (name == nullptr || !seen.emplace(access.shape, access.argument_offset, name).second) continue;
    uses[argument_of(access.shape, access.argument_offset)].push_back(
        {access.shape, *name, profile.allocations[access.allocation - 1].is_pooled});
  }
  const std::vector<double> operands = operand_bytes(profile);
  for (Window& window : profile.windows) {
    const Id shape = profile.observations[window.observation - 1].shape;
    if (shape == 0) continue;
    std::vector<ArgumentUse> alike = uses[argument_of(shape, window.argument_offset)];
    // One grid can serve tensors of any size, and those launches are in other entries.
    std::erase_if(alike, [&](const ArgumentUse& use) {
      return operands[shape] != 0 && !is_similar_traffic(operands[shape], operands[use.shape]);
    });
    name_window(window, alike);
  }
}

}  // namespace dramlens::report
