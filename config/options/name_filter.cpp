#include "config/options/name_filter.h"

#include <string_view>

#include "profile/demangle.h"

namespace dramlens::config {

NameFilter::NameFilter(const std::string& text) {
  constexpr std::string_view prefix = "regex:";
  if (text.starts_with(prefix)) {
    m_pattern.emplace(text.substr(prefix.size()), Pattern::Scope::anywhere);
  } else {
    m_name = text;
  }
}

bool NameFilter::matches(const std::string& demangled_name) const {
  if (m_pattern) return m_pattern->matches(demangled_name) || m_pattern->matches(function_name(demangled_name));
  return demangled_name == m_name || function_name(demangled_name) == m_name;
}

}  // namespace dramlens::config
