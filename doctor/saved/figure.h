#pragma once

#include <fmt/format.h>

#include "report/import/input_text.h"
#include "report/import/numbers.h"

namespace dramlens::doctor {

// These tests print two decimals, so at most one of the readings succeeds. Throws InputError.
inline double parse_figure(std::string_view word, size_t line) {
  std::optional<double> value = report::parse_decimal(word, report::DecimalMark::point);
  if (!value) value = report::parse_decimal(word, report::DecimalMark::comma);
  if (!value) throw report::InputError(line, fmt::format("{} is not a number", report::excerpt(word)));
  return *value;
}

}  // namespace dramlens::doctor
