// A metric's row in ncu's text output. It is read by its words, since pasting does not keep columns.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "report/import/metric_value.h"

namespace dramlens::report {

struct NcuTextRow {
  std::string name;  // the metric's, also where the row has only its label
  std::string unit;
  std::string mean;
  std::string low;
  std::string high;
};

// Nothing for prose, and for a label that dramlens has no use for. A summary's row has a minimum, a maximum and a mean.
std::optional<NcuTextRow> parse_ncu_text_row(std::string_view line, bool is_summary);

}  // namespace dramlens::report
