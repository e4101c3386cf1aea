// What another profiler printed about one launch, or about several launches of one kernel.
#pragma once

#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <string>

#include "profile/profile.h"

namespace dramlens::report {

enum class Source { ncu, nvprof };

// For figures that were pasted without their heading.
constexpr const char* unnamed_kernel = "unnamed kernel";

// In base units: bytes, sectors, nanoseconds, and so on per second.
struct Reading {
  double mean = 0;
  double low = 0;
  double high = 0;
  bool rounded = false;  // printed in a larger unit, such as Mbyte

  [[nodiscard]] Reading times(double factor) const { return {mean * factor, low * factor, high * factor, rounded}; }
};

struct Record {
  Source source = Source::ncu;
  std::string host;
  std::string program;
  int64_t pid = 0;
  std::string device;  // "0", or "Tesla P100-PCIE-16GB (0)"
  std::string device_name;
  std::string compute_capability;
  std::string kernel;
  Dim3 grid{};
  Dim3 block{};
  uint32_t launches = 1;
  std::map<std::string, Reading, std::less<>> metrics;

  [[nodiscard]] std::optional<Reading> find(std::string_view metric) const {
    const auto found = metrics.find(metric);
    return found == metrics.end() ? std::nullopt : std::optional(found->second);
  }

  // A size or a count that describes the launch or the device; 0 if it is absent or does not fit.
  template <typename Whole>
  [[nodiscard]] Whole attribute(std::string_view metric) const {
    const double value = find(metric).value_or(Reading{}).mean + 0.5;
    return value < static_cast<double>(std::numeric_limits<Whole>::max()) ? static_cast<Whole>(value) : 0;
  }
};

using RecordSink = std::function<void(Record)>;

}  // namespace dramlens::report
