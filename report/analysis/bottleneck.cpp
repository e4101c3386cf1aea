#include "report/analysis/bottleneck.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "base/units.h"
#include "report/analysis/arithmetic_load.h"

namespace dramlens::report {
namespace {

// A share of a peak from which a unit is the limit. Arithmetic's is lower, since its peak is for a clock that heavy
// arithmetic does not sustain: the matrix products of tests/recordings/train reach at most 57%.
constexpr double busy_memory = 0.7;
constexpr double busy_arithmetic = 0.4;
// An empty kernel takes over 1 us.
constexpr double shortest_working_ns = 3000;
constexpr double busy_link_bytes_per_ns = 8;  // half of a PCIe 3.0 x16 link
constexpr double fewest_warps_an_sm = 4;      // one for each scheduler

// Only an import or --metrics has these.
constexpr Counter l2_percent{"lts__throughput.avg.pct_of_peak_sustained_elapsed", 0.01};
constexpr Counter l1_percent{"l1tex__throughput.avg.pct_of_peak_sustained_elapsed", 0.01,
                             "l1tex__throughput.avg.pct_of_peak_sustained_active"};
constexpr Counter sm_percent{"sm__throughput.avg.pct_of_peak_sustained_elapsed", 0.01};

struct UnitLoad {
  const char* id;
  const char* name;
  std::string peak;
  std::optional<double> share;
  double busy;
  const char* remedy;

  std::string usage() const { return fmt::format("{} of {}", format_percent(share.value_or(0)), peak); }
};

std::optional<double> launch_count_of(const Evidence& evidence, const Counter& counter) {
  const auto cold = evidence.study ? evidence.study->counts.find(counter) : std::nullopt;
  return cold ? cold : evidence.best_live().mean(counter);
}

// Without the whole metric, it is the busiest of its parts. Those are shares of a range, which is longer than its
// launch.
std::optional<double> usage_of(const Evidence& evidence, const Counter& whole, std::span<const Counter> parts) {
  if (const std::optional<double> share = launch_count_of(evidence, whole)) return share;
  std::optional<double> busiest;
  for (const Counter& part : parts) busiest = std::max(busiest, launch_count_of(evidence, part));
  if (!busiest) return std::nullopt;
  const double stretch = launch_count_of(evidence, counter::duration).value_or(0) / evidence.mean_ns().value_or(1);
  return std::min(1.0, *busiest * std::max(1.0, stretch));
}

std::vector<UnitLoad> unit_loads(const KernelReport& entry, const Evidence& evidence) {
  const ArithmeticLoad arithmetic = arithmetic_load(evidence);
  return {{"dram", "DRAM", "the peak DRAM bandwidth", entry.throughput.peak_fraction.value, busy_memory,
           "only moving fewer bytes will make it much faster"},
          {"arithmetic", "Arithmetic", fmt::format("the peak of {}", arithmetic.unit), arithmetic.fraction.value,
           busy_arithmetic, "moving fewer bytes will not make it much faster"},
          {"l2", "L2", "L2's peak", usage_of(evidence, l2_percent, counter::l2_usage), busy_memory,
           "keep more of its data in L1, shared memory or registers"},
          {"l1", "L1", "L1's peak", usage_of(evidence, l1_percent, counter::l1_usage), busy_memory,
           "it needs fewer or wider loads and stores"},
          {"instructions", "The rate of instructions", "the SMs' peak",
           usage_of(evidence, sm_percent, counter::sm_usage), busy_memory, "it needs fewer instructions"}};
}

std::optional<Bottleneck> busy_unit(const std::vector<UnitLoad>& loads) {
  const UnitLoad* busiest = nullptr;
  for (const UnitLoad& load : loads) {
    // The SMs' figure includes their arithmetic and their loads, which say more.
    if (busiest != nullptr && &load == &loads.back()) break;
    if (load.share >= load.busy && (busiest == nullptr || load.share > busiest->share)) busiest = &load;
  }
  if (busiest == nullptr) return std::nullopt;
  return Bottleneck{busiest->id,
                    fmt::format("{} limits it: it uses {}, so {}.", busiest->name, busiest->usage(), busiest->remedy)};
}

std::optional<Bottleneck> too_few_threads(const KernelReport& entry, const Device& device) {
  const auto product = [](const Dim3& size) { return static_cast<double>(size[0]) * size[1] * size[2]; };
  const double blocks = product(entry.grid);
  const double warps = blocks * std::ceil(product(entry.block) / 32);
  if (warps == 0 || (2 * blocks > device.sm_count && warps >= fewest_warps_an_sm * device.sm_count))
    return std::nullopt;
  return Bottleneck{"latency",
                    fmt::format("Latency limits it: {} in {} cannot keep {} SMs busy.", counted(warps, "warp", "warps"),
                                counted(blocks, "block", "blocks"), device.sm_count)};
}

Bottleneck by_elimination(const std::vector<UnitLoad>& loads, const Evidence& evidence) {
  std::vector<std::string> usages;
  for (const UnitLoad& load : loads) {
    if (load.share >= 0.01 || (load.share && usages.empty())) usages.push_back(load.usage());
  }
  if (usages.empty()) return {};
  const bool knows_all = std::ranges::all_of(
      loads, [](const UnitLoad& load) { return load.share || std::string_view(load.id) == "arithmetic"; });
  if (!knows_all) {
    return {"undecided",
            fmt::format("It uses {}. Whether that, a cache or latency limits it, the counters at hand cannot tell.",
                        fmt::join(usages, " and "))};
  }
  const auto occupancy = launch_count_of(evidence, counter::occupancy);
  return {"latency", fmt::format("Latency {}limits it{}: it uses only {}.",
                                 launch_count_of(evidence, l1_percent) ? "" : "probably ",
                                 occupancy ? fmt::format(", at an occupancy of {}", format_percent(*occupancy)) : "",
                                 fmt::join(usages, ", "))};
}

}  // namespace

Bottleneck bottleneck_of(const KernelReport& entry, const Evidence& evidence) {
  const std::optional<double> nanoseconds = evidence.mean_ns();
  if (entry.kind != WorkKind::kernel || !(nanoseconds > 0)) return {};
  const std::vector<UnitLoad> loads = unit_loads(entry, evidence);
  if (const auto busy = busy_unit(loads)) return *busy;
  if (*nanoseconds < shortest_working_ns) {
    return {"launch", fmt::format("The launch itself limits it: at {}, it lasts little longer than an empty kernel.",
                                  format_duration(*nanoseconds))};
  }
  if (const auto host = launch_count_of(evidence, counter::host_access); host > busy_link_bytes_per_ns * *nanoseconds) {
    return {"link", fmt::format("The link to the host probably limits it: {} a second cross it.",
                                format_bytes(*host / *nanoseconds * 1e9))};
  }
  if (const auto idle = too_few_threads(entry, evidence.device)) return *idle;
  return by_elimination(loads, evidence);
}

}  // namespace dramlens::report
