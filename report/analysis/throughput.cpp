#include "report/analysis/throughput.h"

#include <algorithm>

#include "report/analysis/arithmetic_load.h"

namespace dramlens::report {
namespace {

Figure ratio(const Figure& above, const Figure& below, double scale = 1) {
  if (!above.value) return {.missing = above.missing};
  if (!below.value || *below.value <= 0) return {.missing = below.value ? "it would divide by zero" : below.missing};
  return {.value = scale * *above.value / *below.value, .basis = std::max({above.basis, below.basis, Basis::derived})};
}

bool lacks_some_arithmetic(const Study& study, const Device& device) {
  return study.lacks_tensor_counters || (device.compute_major == 10 && !study.counts.has(counter::operations.back()));
}

}  // namespace

Figure peak_bandwidth(const Device& device) {
  if (device.memory_clock_khz <= 0 || device.memory_bus_bits <= 0) return {.missing = "the memory clock is not known"};
  return {.value = 2 * 1e3 * device.memory_clock_khz * device.memory_bus_bits / 8, .basis = Basis::derived};
}

Figure peak_flops(const Device& device) {
  if (device.sm_clock_khz <= 0 || device.sm_count <= 0) return {.missing = "the SM clock is not known"};
  return {.value = 2 * 1e3 * device.sm_clock_khz * device.sm_count * single_precision_lanes(device),
          .basis = Basis::derived};
}

Throughput throughput_of(const Evidence& evidence, const Figure& dram_bytes) {
  const Figure nanoseconds{.value = evidence.mean_ns(), .missing = "the launch was not timed"};
  Throughput rates;
  rates.flops.missing = rates.tensor_flops.missing = evidence.shape.kind == WorkKind::graph
                                                         ? "arithmetic is not counted inside a graph launch"
                                                         : "it takes a full study";
  const bool has_arithmetic = evidence.study && evidence.study->counts.has(counter::operations[0]);
  if (has_arithmetic && lacks_some_arithmetic(*evidence.study, evidence.device)) {
    rates.flops.missing = rates.tensor_flops.missing = "only some kinds of its arithmetic were counted";
  } else if (has_arithmetic) {
    const Counts& counts = evidence.study->counts;
    rates.tensor_flops = {.value = tensor_operations(counts), .missing = "this chip does not count them"};
    rates.flops = {.value = counts.at_least(counter::operations), .basis = Basis::derived};
    if (rates.tensor_flops.value) *rates.flops.value += *rates.tensor_flops.value;
  }
  rates.bytes_per_second = ratio(dram_bytes, nanoseconds, 1e9);
  rates.peak_fraction = ratio(rates.bytes_per_second, peak_bandwidth(evidence.device));
  if (rates.peak_fraction.value > 1) {
    rates.bytes_per_second = rates.peak_fraction = {.missing = "some of the bytes moved just before or after it ran"};
  }
  rates.flops_per_second = ratio(rates.flops, nanoseconds, 1e9);
  rates.arithmetic_fraction = arithmetic_load(evidence).fraction;
  rates.bytes_per_flop = ratio(dram_bytes, rates.flops);
  if (rates.flops.value == 0) rates.bytes_per_flop.missing = "the kernel does no floating-point arithmetic";
  return rates;
}

}  // namespace dramlens::report
