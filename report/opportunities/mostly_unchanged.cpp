// A pass over a whole buffer that changes few of its sectors.
#include <fmt/format.h>

#include "base/units.h"
#include "report/opportunities/rules.h"

namespace dramlens::report {
namespace {

const char* remedy_at(const Place& place) {
  if (place.phase == Phase::optimizer) {
    return "For an embedding, use a sparse gradient: `sparse=True`. If the gradient is dense, most updates are too "
           "small for the weights' type, and are lost.";
  }
  return place.is_in_torch ? "Update only the rows that change. For an embedding, use a sparse gradient: `sparse=True`."
                           : "Keep a list of the elements that change, and visit only those.";
}

}  // namespace

std::vector<Candidate> opportunity_rules::mostly_unchanged(const FlowInput& input) {
  constexpr double few = 0.1;
  std::vector<Candidate> found;
  for (size_t index = 0; index < input.flow.launches.size(); ++index) {
    const FlowLaunch& launch = input.flow.launches[index];
    const double stored = launch.touched().written;
    // A fresh output may hold the same values by chance, and a first launch on zeros may change nothing at all.
    const bool works_in_place =
        std::ranges::all_of(launch.uses, [](const Use& use) { return !use.writes || use.reads; });
    if (!launch.is_known || !works_in_place || !(launch.changed > 0) || *launch.changed > few * stored) continue;
    const double unchanged = 1 - *launch.changed / stored;
    Candidate& candidate = found.emplace_back(
        Candidate{"mostly-unchanged",
                  fmt::format("a kernel rewrites a whole buffer, and changed {} of it when it was studied",
                              format_percent(1 - unchanged)),
                  remedy_at(input.place(index)),
                  {index}});
    for (size_t use = 0; use < launch.uses.size(); ++use) {
      if (launch.uses[use].writes) candidate.claims.push_back({{index, use}, {unchanged, unchanged}});
    }
  }
  return found;
}

}  // namespace dramlens::report
