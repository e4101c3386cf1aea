// One printed metric, with its unit, as a Reading.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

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

// Whether it has the form of CUPTI's names, as "dram__bytes.sum" has.
bool is_metric_name(std::string_view text);

// ncu's details page prints metrics under labels. Gives the name, or the label in lower case if it is not known.
std::string metric_behind(std::string_view label, std::string_view unit);
bool is_known_label(std::string_view label);

// Whether the explanation could rest on the metric.
bool is_vital(std::string_view name);

// "Duration [us]", as ncu's window writes it, in two. The unit is empty if there is none.
std::pair<std::string_view, std::string_view> split_unit(std::string_view label);

// Leaves out "n/a" and metrics whose values are words. Throws InputError if a memory counter or time is unreadable.
void add_metric(Record& record, const PrintedMetric& metric, NumberReader& numbers);

// A size that the user typed: "4194304", "4,194,304", "4MiB" or "4.2 MB".
std::optional<double> parse_byte_size(std::string_view text);

}  // namespace dramlens::report
