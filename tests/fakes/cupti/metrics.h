// The counters of the synthetic chip, under the names that an H100 has for them.
#pragma once

#include <bitset>
#include <span>
#include <string_view>

#include "tests/fakes/machine/tallies.h"

namespace fake {

constexpr const char* chip_name = "SYNTHETIC";

struct Metric {
  const char* name;  // without its ".sum"
  Tally tally;
  uint64_t bytes_a_unit = 1;
};

std::span<const Metric> metrics();
// The place in metrics() of a name that ends in ".sum". Refuses any other name.
size_t metric_index(std::string_view name);

// By their places in metrics(). A configuration image is an array of these, one for each pass.
using MetricSet = std::bitset<64>;

bool can_join(const MetricSet& pass, size_t metric);
bool patches_kernels(const MetricSet& pass);

}  // namespace fake
