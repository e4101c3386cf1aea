#include "collectors/cupti/counter_plan.h"

#include <algorithm>

#include "profile/counters.h"

namespace dramlens::collectors {
namespace {

// A turn that is not needed takes 30 ms to skip. Two steps of a model take about four of the first pass.
constexpr size_t spare_turns_of_first_pass = 3;

}  // namespace

CounterPlan::CounterPlan(const CounterSets& sets) : chip(sets.chip), host(chip) {
  for (const MetricNames& group : sets.groups) {
    host.add_group(group);
    const size_t first = passes.size();
    passes.resize(host.passes(), Pass{group});
    for (size_t pass = first + 1; pass < passes.size(); ++pass) {
      passes[pass].continues = passes[pass - 1].is_continued = true;
    }
  }
  configuration = host.configuration();
  if (passes.size() == 1) return;
  passes.front().spare_turns = spare_turns_of_first_pass;
  // Each buffer of each kernel takes a range here.
  for (Pass& pass : passes) {
    const auto is_tagged_read = [](const std::string& name) { return counter::tagged_reads.is(name); };
    if (std::ranges::any_of(pass.names, is_tagged_read)) pass.spare_turns = 1;
  }
}

std::vector<uint8_t> CounterPlan::wide_configuration() const {
  MetricHost wide(chip);
  for (const Pass& pass : passes) {
    for (size_t turn = 0; turn <= pass.spare_turns && !pass.continues; ++turn) wide.add_group(pass.names);
  }
  return wide.configuration();
}

}  // namespace dramlens::collectors
