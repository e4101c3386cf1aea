// Which counters to collect on a chip, in which passes.
#pragma once

#include <string>
#include <vector>

#include "collectors/cupti/metric_catalog.h"

namespace dramlens::collectors {

struct CounterSets {
  std::string chip;
  // Each group gets a pass of its own, in this order. The first is the live set. Only a group of metrics that each
  // need several passes takes more.
  std::vector<MetricNames> groups;
  std::vector<Problem> problems;  // with the metrics that the user asked for
};

// For `live` and `cold`: the live set alone, with as many of `wanted` as fit in its pass.
CounterSets single_pass_sets(const std::string& chip, const MetricNames& wanted);

// For `explain`: the live set, the ledger's other counters, `wanted`, and last the counters that patch kernels.
CounterSets study_sets(const std::string& chip, const MetricNames& wanted);

// For `sample`.
MetricNames sampling_set(const std::string& chip);

}  // namespace dramlens::collectors
