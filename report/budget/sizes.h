// Sizes and percentages as people type them.
#pragma once

#include <optional>
#include <stdexcept>
#include <string_view>

namespace dramlens::report {

// The message quotes the text and says how to write it.
struct SizeError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// 4096, "4,096 bytes", "4 KiB", "1.5MB", "1e6". kB and MB are powers of 1,000, KiB and MiB of 1,024.
double parse_size(std::string_view text);

// "5%" is 0.05. Nothing if the text does not end in a percent sign.
std::optional<double> parse_percentage(std::string_view text);

}  // namespace dramlens::report
