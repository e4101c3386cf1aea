// Small pieces of text handling.
#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dramlens {

// The value of an environment variable; empty if it is not set.
std::string environment_value(const std::string& name);

// Nothing unless the whole text is the number. The program's locale has no effect.
template <typename Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

std::string_view trimmed(std::string_view text);
std::string lower_case(std::string_view text);
std::vector<std::string_view> words_of(std::string_view text);

// Always at least one part.
std::vector<std::string> split_at(std::string_view text, char separator);

// The same, except at separators that follow a backslash. The backslashes stay in the parts.
std::vector<std::string> split_unescaped(std::string_view text, char separator);

// The words as one would type them into a shell.
std::string shell_words(const std::vector<std::string>& words);

// Eight hexadecimal digits that are the same on every machine.
std::string short_hash(std::string_view text);

// The text with everything but letters, digits, '.', '-' and '_' replaced, for use in a file's name.
std::string file_name_part(std::string text);

}  // namespace dramlens
