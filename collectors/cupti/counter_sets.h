// Which counters to collect on a chip, in which passes.
#pragma once

#include <optional>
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

// What study_sets finds when nothing is wanted, on a chip where that is known. It spares 40 questions to CUPTI of 3 ms
// each. Another CUPTI may pack otherwise, so see that each group takes one pass.
std::optional<CounterSets> known_study_sets(const std::string& chip);

// For `sample`.
MetricNames sampling_set(const std::string& chip);

}  // namespace dramlens::collectors
