#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/units.h"
#include "report/findings/findings.h"

namespace dramlens::report {

std::optional<Finding> rules::background_traffic(const Report& report) {
  std::set<std::string> suspects;
  int64_t duration_ns = 0;
  for (const auto& [process, devices] : report.processes) {
    duration_ns = std::max(duration_ns, process.duration_ns);
    for (const Device& device : devices) {
      if (device.display) suspects.insert("a display");
      for (const std::string& other : device.other_processes) {
        if (suspects.size() < 4) suspects.insert(other);
      }
    }
  }
  // A GPU that nothing else uses shows some tens of MB a second.
  const double rate = report.background_bytes_per_second.value.value_or(0);
  if (rate < 300e6) return std::nullopt;
  const std::string source = suspects.empty() ? "NVML names no other user; it may be a peer GPU or page migration"
                                              : fmt::format("Also on this GPU: {}", fmt::join(suspects, ", "));
  return Finding{
      "background-traffic",
      fmt::format("DRAM moved {} a second while the program ran nothing, and that much may be in every figure. {}.",
                  format_bytes(rate), source),
      "Profile on a GPU that nothing else uses.", true, rate * static_cast<double>(duration_ns) / 1e9};
}

}  // namespace dramlens::report
