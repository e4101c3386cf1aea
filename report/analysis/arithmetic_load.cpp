#include "report/analysis/arithmetic_load.h"

#include <algorithm>
#include <array>

namespace dramlens::report {
namespace {

// What one SM does in a clock, by compute capability. A chip that is not listed gets only its FP32 load.
struct SmRates {
  int capability;
  double double_lanes;
  double tensor_half_flops;    // dense
  double tensor_double_flops;  // 0 without such cores
};

constexpr auto sm_rates = std::to_array<SmRates>({{70, 32, 1024, 0},
                                                  {75, 2, 1024, 0},
                                                  {80, 32, 2048, 128},
                                                  {86, 2, 1024, 0},
                                                  {89, 2, 1024, 0},
                                                  {90, 64, 4096, 256},
                                                  {100, 64, 8192, 128},
                                                  {120, 2, 1024, 0}});

int capability_of(const Device& device) {
  return 10 * device.compute_major + device.compute_minor;
}

// An addition takes a lane for as long as a multiply-add does.
double instructions(const Counts& counts, size_t first_operation) {
  double total = 0;
  for (const Counter& operation : std::span(counter::operations).subspan(first_operation, 3))
    total += counts.find(operation).value_or(0) / operation.scale;
  return total;
}

double tensor_clocks(const Counts& counts, const SmRates& rates) {
  const auto of = [&counts](std::string_view input) { return tensor_operations(counts, input).value_or(0); };
  const double as_half = of("src_fp16") + of("src_bf16") + 2 * of("src_tf32") + (of("src_fp8") + of("src_int8")) / 2;
  return as_half / rates.tensor_half_flops +
         (rates.tensor_double_flops > 0 ? of("src_fp64") / rates.tensor_double_flops : 0);
}

}  // namespace

int single_precision_lanes(const Device& device) {
  const int capability = capability_of(device);
  return capability == 60 || (capability >= 70 && capability <= 80) ? 64 : 128;
}

// A chip may count one kind of input in total ("src_fp16"), by kind of output, and by instruction ("op_hmma_src_fp16").
std::optional<double> tensor_operations(const Counts& counts, std::string_view input_kind) {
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
    if (input.starts_with(input_kind)) total = total.value_or(0) + operations;
  }
  return total;
}

ArithmeticLoad arithmetic_load(const Evidence& evidence) {
  const Device& device = evidence.device;
  const std::optional<double> nanoseconds = evidence.mean_ns();
  if (!evidence.study || !evidence.study->counts.has(counter::operations[0]))
    return {{.missing = "its arithmetic was not counted"}};
  if (device.sm_clock_khz <= 0 || device.sm_count <= 0) return {{.missing = "the SM clock is not known"}};
  if (!(nanoseconds > 0)) return {{.missing = "the launch was not timed"}};

  const Counts& counts = evidence.study->counts;
  std::vector<std::pair<double, const char*>> clocks{
      {instructions(counts, 0) / single_precision_lanes(device), "FP32 arithmetic"}};
  if (const auto rates = std::ranges::find(sm_rates, capability_of(device), &SmRates::capability);
      rates != sm_rates.end()) {
    clocks.emplace_back(instructions(counts, 3) / rates->double_lanes, "FP64 arithmetic");
    clocks.emplace_back(tensor_clocks(counts, *rates), "the tensor cores");
  }
  const auto [busiest, unit] = std::ranges::max(clocks, {}, &std::pair<double, const char*>::first);
  const double fraction = busiest / (device.sm_count * *nanoseconds * device.sm_clock_khz / 1e6);
  if (fraction > 1) return {{.missing = "withheld: it would be beyond this GPU's peak"}};
  return {{.value = fraction, .basis = Basis::estimated}, unit};
}

}  // namespace dramlens::report
