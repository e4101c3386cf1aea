#pragma once

#include <string>

#include "base/terminal_text.h"

namespace dramlens::report {

inline std::string text_cell(std::string_view raw) {
  std::string text = terminal_safe(raw);
  // Spreadsheets run a cell that starts like a formula, quoted or not.
  const size_t first = text.find_first_not_of(' ');
  if (first != std::string::npos && std::string_view("=+-@").find(text[first]) != std::string_view::npos) {
    text.insert(text.begin(), '\'');
  }
  if (text.find_first_of(",;\"") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

}  // namespace dramlens::report
