#include "report/program/step_finder.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <unordered_map>

namespace dramlens::report {
namespace {

// An operation that may come once in each step, and what dividing the run at it gives.
struct Cut {
  size_t anchors = 0;
  std::vector<FoundSteps::Stretch> steady;
  double regularity = 0;  // the share of the operations between its first and last that are in steady steps
};

// Threads may reorder a step's operations, so a step is known by a sum.
std::vector<uint64_t> running_sums(std::span<const StepOperation> operations) {
  std::vector<uint64_t> sums{0};
  for (const StepOperation& operation : operations) {
    sums.push_back(sums.back() + std::hash<std::string>()(std::to_string(operation.kind)));
  }
  return sums;
}

Cut cut_at(const std::vector<size_t>& anchors, const std::vector<uint64_t>& sums) {
  if (anchors.size() < 3) return {};
  std::map<uint64_t, std::vector<FoundSteps::Stretch>> by_content;
  for (size_t i = 1; i < anchors.size(); ++i)
    by_content[sums[anchors[i]] - sums[anchors[i - 1]]].push_back({anchors[i - 1], anchors[i]});
  const auto operations_in = [](const std::vector<FoundSteps::Stretch>& alike) {
    return alike.size() < 2 ? 0 : alike.size() * (alike.front().end - alike.front().first);
  };
  auto& steady =
      std::ranges::max_element(by_content, {}, [&](const auto& each) { return operations_in(each.second); })->second;
  if (steady.size() < 2) return {};
  // The first step warms up, and so may differ.
  const size_t from = steady.front().first == anchors[0] ? anchors[0] : anchors[1];
  const double regularity = static_cast<double>(operations_in(steady)) / static_cast<double>(anchors.back() - from);
  return {anchors.size(), std::move(steady), regularity};
}

std::vector<size_t> starts_of_optimizer(std::span<const StepOperation> operations) {
  std::vector<size_t> starts;
  for (size_t i = 0; i < operations.size(); ++i) {
    if (operations[i].is_in_optimizer && (i == 0 || !operations[i - 1].is_in_optimizer)) starts.push_back(i);
  }
  return starts;
}

}  // namespace

std::optional<FoundSteps> find_steps(std::span<const StepOperation> operations) {
  const std::vector<uint64_t> sums = running_sums(operations);
  if (Cut cut = cut_at(starts_of_optimizer(operations), sums); cut.regularity > 0.75) {
    return FoundSteps{"optimizer", std::move(cut.steady), cut.anchors};
  }
  std::unordered_map<uint64_t, std::vector<size_t>> places;
  for (size_t i = 0; i < operations.size(); ++i) places[operations[i].kind].push_back(i);
  const auto is_graph = [&](const Cut& cut) { return operations[cut.steady.front().first].is_graph; };
  // A step that nothing interrupts wins over a layer inside it, and over several steps together.
  const auto merit = [&](const Cut& cut) {
    return std::tuple(std::round(50 * cut.regularity), cut.steady.size(), is_graph(cut),
                      SIZE_MAX - cut.steady.front().first);
  };
  const auto length = [](const Cut& cut) { return cut.steady.front().end - cut.steady.front().first; };
  std::optional<Cut> best;
  for (const auto& [kind, anchors] : places) {
    Cut cut = cut_at(anchors, sums);
    const bool is_a_good_part = cut.regularity >= 0.4 && 4 * length(cut) * cut.steady.size() >= operations.size();
    if (is_a_good_part && (!best || merit(cut) > merit(*best))) best = std::move(cut);
  }
  // One kernel, again and again, is explained well enough by its entry.
  if (!best || (length(*best) == 1 && !is_graph(*best))) return std::nullopt;
  const char* found_by = is_graph(*best) ? "graph" : "period";
  return FoundSteps{found_by, std::move(best->steady), best->anchors};
}

}  // namespace dramlens::report
