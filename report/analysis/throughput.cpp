#include "report/analysis/throughput.h"

#include <algorithm>

namespace dramlens::report {
namespace {

Figure ratio(const Figure& above, const Figure& below, double scale = 1) {
  if (!above.value) return {.missing = above.missing};
  if (!below.value || *below.value <= 0) return {.missing = below.value ? "it would divide by zero" : below.missing};
  return {.value = scale * *above.value / *below.value, .basis = std::max({above.basis, below.basis, Basis::derived})};
}

// A chip may count one kind of input in total ("src_fp16"), by kind of output, and by instruction ("op_hmma_src_fp16").
std::optional<double> tensor_operations(const Counts& counts) {
  std::optional<double> total;
  std::string_view counted_stem = "?";
  for (const auto& [name, operations] : counts.values) {
    if (!name.starts_with(counter::tensor_prefix) || !is_total(name) || name.starts_with(counted_stem)) continue;
    const std::string input(name.substr(std::min(name.find("src_"), name.size())));
    const auto is_whole = [&](const auto& other) {
      const std::string_view stem = other.first.substr(0, other.first.find('.'));
      return other.first != name && (std::string(counter::tensor_prefix) + input).starts_with(stem);
    };
    if (std::ranges::any_of(counts.values, is_whole)) continue;
    counted_stem = name.substr(0, name.find('.'));
    total = total.value_or(0) + operations;
  }
  return total;
}

}  // namespace

Figure peak_bandwidth(const Device& device) {
  if (device.memory_clock_khz <= 0 || device.memory_bus_bits <= 0) return {.missing = "the memory clock is not known"};
  return {.value = 2 * 1e3 * device.memory_clock_khz * device.memory_bus_bits / 8, .basis = Basis::derived};
}

Figure peak_flops(const Device& device) {
  if (device.sm_clock_khz <= 0 || device.sm_count <= 0) return {.missing = "the SM clock is not known"};
  const int capability = 10 * device.compute_major + device.compute_minor;
  const int lanes = capability == 60 || (capability >= 70 && capability <= 80) ? 64 : 128;
  return {.value = 2 * 1e3 * device.sm_clock_khz * device.sm_count * lanes, .basis = Basis::derived};
}

Throughput throughput_of(const Evidence& evidence, const Figure& dram_bytes) {
  const Figure nanoseconds{.value = evidence.mean_ns(), .missing = "the launch was not timed"};
  Throughput rates;
  rates.flops.missing = rates.tensor_flops.missing = evidence.shape.kind == WorkKind::graph
                                                         ? "arithmetic is not counted inside a graph launch"
                                                         : "it takes a full study";
  if (evidence.study && evidence.study->counts.has(counter::operations[0])) {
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
  rates.bytes_per_flop = ratio(dram_bytes, rates.flops);
  if (rates.flops.value == 0) rates.bytes_per_flop.missing = "the kernel does no floating-point arithmetic";
  return rates;
}

}  // namespace dramlens::report
