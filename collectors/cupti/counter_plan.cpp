#include "collectors/cupti/counter_plan.h"

namespace dramlens::collectors {

CounterPlan::CounterPlan(const CounterSets& sets) : host(sets.chip) {
  for (const MetricNames& group : sets.groups) {
    host.add_group(group);
    const size_t first = passes.size();
    passes.resize(host.passes(), Pass{group});
    for (size_t pass = first + 1; pass < passes.size(); ++pass) {
      passes[pass].continues = passes[pass - 1].is_continued = true;
    }
  }
  configuration = host.configuration();
}

}  // namespace dramlens::collectors
