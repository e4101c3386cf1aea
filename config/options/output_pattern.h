// The placeholders in --output.
#pragma once

#include <string>

namespace dramlens::config {

// Replaces %h, %p, %q{VAR} and %%. Throws SettingsError for any other, and for a variable that is not set.
std::string expand_output_pattern(const std::string& pattern);

// The pattern that expands to `path`.
std::string literal_output_pattern(const std::string& path);

}  // namespace dramlens::config
