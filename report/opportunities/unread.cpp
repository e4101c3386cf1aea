// Writes that are overwritten or freed before any read.
#include "report/opportunities/rules.h"

namespace dramlens::report {

std::vector<Candidate> opportunity_rules::unread(const FlowInput& input) {
  const Dataflow& flow = input.flow;
  const auto is_read = [&](size_t value) {
    return flow.values[value].is_needed_later || !flow.values[value].readers.empty();
  };
  std::vector<Candidate> found;
  for (size_t index = 0; index < flow.values.size(); ++index) {
    const Value& value = flow.values[index];
    if (value.writers.size() != 1 || is_read(index)) continue;
    const UseRef at = value.writers.front();
    const FlowLaunch& writer = flow.launches[at.launch];
    const bool only_fills = writer.touched().read < 0.01 * writer.touched().written;
    // What one step works out and only the next overwrites is the loop's result, as in a benchmark.
    const size_t next_time = at.launch + flow.launches.size();
    const bool is_overwritten =
        value.overwritten_by && *value.overwritten_by < (only_fills ? next_time : flow.launches.size());
    const bool is_a_by_product =
        std::ranges::any_of(writer.uses, [&](const Use& use) { return use.writes && is_read(*use.writes); });
    const bool is_freed = !value.overwritten_by && flow[at].is_pooled && is_a_by_product;
    if (!writer.is_known || (!is_overwritten && !is_freed)) continue;
    found.push_back({"unread",
                     is_overwritten ? "a tensor is written, and overwritten before anything reads it"
                                    : "one of a kernel's outputs is never read",
                     only_fills ? "Leave it uninitialised: `empty` in place of `zeros`, or no memset."
                                : "Do not compute or store it.",
                     {at.launch},
                     {{at, {0, 1}}}});
  }
  return found;
}

}  // namespace dramlens::report
