// One printed metric, with its unit, as a Reading.
#pragma once

#include <optional>
#include <string_view>

#include "report/import/numbers.h"
#include "report/import/record.h"

namespace dramlens::report {

struct PrintedMetric {
  std::string_view name;
  std::string_view unit;  // empty if it follows each value, as in "846.1MB/s"
  std::string_view mean;
  std::string_view low = {};  // given for a summary of several launches
  std::string_view high = {};
  size_t line = 0;
};

// Leaves out "n/a" and metrics whose values are words. Throws InputError if a memory counter or time is unreadable.
void add_metric(Record& record, const PrintedMetric& metric, NumberReader& numbers);

// A size that the user typed: "4194304", "4,194,304", "4MiB" or "4.2 MB".
std::optional<double> parse_byte_size(std::string_view text);

}  // namespace dramlens::report
