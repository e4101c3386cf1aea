// The line with which ncu's text output introduces a launch, or a summary of several.
#pragma once

#include <optional>
#include <string_view>

#include "report/import/record.h"

namespace dramlens::report {

struct NcuHeading {
  Record launch;  // its kernel is empty if the line starts after the name
  bool has_stream = false;
  bool has_geometry = false;
  bool is_summary = false;

  // Whether it holds what only ncu prints.
  [[nodiscard]] bool is_certain() const { return has_stream || has_geometry || is_summary; }
};

// Takes fields such as ", Stream 7" and " (4, 1, 1)x(256, 1, 1)" off the end of `line`. The rest is the kernel's name.
NcuHeading parse_ncu_heading(std::string_view line);

// Whether `name` closes a bracket that it did not open, as the last part of a wrapped name does.
bool is_end_of_name(std::string_view name);

// Whether `text` is only a function's name with its parameters, as is left when someone shortens a heading.
bool is_signature(std::string_view text);

}  // namespace dramlens::report
