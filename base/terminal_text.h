// Users' text, made harmless for a terminal. Header only, so that any part of dramlens can use it.
#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>

namespace dramlens {

struct CodePoint {
  char32_t value = 0;
  size_t length = 0;  // 0 when the text does not start with valid UTF-8
};

inline CodePoint first_code_point(std::string_view text) {
  if (text.empty()) return {};
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return {lead, 1};
  const size_t length = lead >= 0xf8 ? 0 : lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : lead >= 0xc0 ? 2 : 0;
  if (length == 0 || length > text.size()) return {};
  char32_t value = lead & (0x7fU >> length);
  for (size_t i = 1; i < length; ++i) {
    const auto next = static_cast<unsigned char>(text[i]);
    if ((next & 0xc0U) != 0x80) return {};
    value = value << 6U | (next & 0x3fU);
  }
  const char32_t smallest = length == 2 ? 0x80 : length == 3 ? 0x800 : 0x10000;
  if (value < smallest || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff)) return {};
  return {value, length};
}

// Control characters, and the marks that break a line or reorder the text around them.
inline bool steers_terminal(char32_t c) {
  return c < 0x20 || (c >= 0x7f && c <= 0x9f) || (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

// One line of valid UTF-8: control characters (newlines too) and invalid bytes are spelt out, as \x1b or \u202e.
inline std::string terminal_safe(std::string_view text) {
  std::string safe;
  safe.reserve(text.size());
  while (!text.empty()) {
    const CodePoint c = first_code_point(text);
    if (c.length != 0 && !steers_terminal(c.value)) {
      safe += text.substr(0, c.length);
    } else if (c.length > 1) {
      safe += fmt::format("\\u{:04x}", static_cast<unsigned>(c.value));
    } else {
      safe += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
    }
    text.remove_prefix(c.length == 0 ? 1 : c.length);
  }
  return safe;
}

}  // namespace dramlens
