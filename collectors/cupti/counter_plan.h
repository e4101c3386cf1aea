// Counter sets laid out as passes: what can be prepared once and used by one RangeCounters after another.
#pragma once

#include "collectors/cupti/counter_sets.h"

namespace dramlens::collectors {

struct CounterPlan {
  explicit CounterPlan(const CounterSets& sets);

  struct Pass {
    MetricNames names;
    // A group that takes several passes gathers them in one image.
    bool continues = false;
    bool is_continued = false;
    size_t spare_turns = 0;   // in the wide configuration
    size_t usual_ranges = 0;  // 0 until it has been run
  };

  // With each pass as often as it has turns.
  std::vector<uint8_t> wide_configuration() const;

  std::string chip;
  MetricHost host;
  std::vector<uint8_t> configuration;
  std::vector<Pass> passes;
};

}  // namespace dramlens::collectors
