// --kernel-name: an exact name, or regex:PATTERN.
#pragma once

#include <optional>
#include <string>

#include "base/pattern.h"

namespace dramlens::config {

class NameFilter {
 public:
  // Throws SettingsError for a bad pattern.
  explicit NameFilter(const std::string& text);

  // An exact name equals the whole demangled name or its function_name(). A pattern is searched for in both.
  bool matches(const std::string& demangled_name) const;

 private:
  std::string m_name;
  std::optional<Pattern> m_pattern;
};

}  // namespace dramlens::config
