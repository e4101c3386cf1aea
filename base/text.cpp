#include "base/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>

namespace dramlens {
namespace {

constexpr std::string_view blanks = " \t";

bool is_plain(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || (letter >= '0' && letter <= '9') ||
         letter == '.' || letter == '-' || letter == '_';
}

std::vector<std::string> split(std::string_view text, char separator, bool backslash_escapes) {
  std::vector<std::string> parts(1);
  bool escaped = false;
  for (const char letter : text) {
    if (letter == separator && !escaped) {
      parts.emplace_back();
    } else {
      parts.back() += letter;
    }
    escaped = backslash_escapes && letter == '\\' && !escaped;
  }
  return parts;
}

std::string shell_word(const std::string& word) {
  const auto needs_no_quotes = [](char letter) {
    return is_plain(letter) || std::string_view("/:,=+@%").find(letter) != std::string_view::npos;
  };
  if (!word.empty() && std::all_of(word.begin(), word.end(), needs_no_quotes)) return word;
  return fmt::format("'{}'", fmt::join(split_at(word, '\''), "'\\''"));
}

}  // namespace

std::string environment_value(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value ? value : "";
}

std::string_view trimmed(std::string_view text) {
  const size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return lower;
}

std::vector<std::string_view> words_of(std::string_view text) {
  std::vector<std::string_view> words;
  for (text = trimmed(text); !text.empty(); text = trimmed(text.substr(words.back().size()))) {
    words.push_back(text.substr(0, text.find_first_of(blanks)));
  }
  return words;
}

std::vector<std::string> split_at(std::string_view text, char separator) {
  return split(text, separator, false);
}

std::vector<std::string> split_unescaped(std::string_view text, char separator) {
  return split(text, separator, true);
}

std::string shell_words(const std::vector<std::string>& words) {
  std::string line;
  for (const std::string& word : words) line.append(line.empty() ? "" : " ").append(shell_word(word));
  return line;
}

std::string short_hash(std::string_view text) {
  uint64_t hash = 0xcbf29ce484222325;  // FNV-1a
  for (const char letter : text) hash = (hash ^ static_cast<unsigned char>(letter)) * 0x100000001b3;
  return fmt::format("{:08x}", static_cast<uint32_t>(hash ^ (hash >> 32)));
}

std::string file_name_part(std::string text) {
  std::replace_if(
      text.begin(), text.end(), [](char letter) { return !is_plain(letter); }, '_');
  return text;
}

}  // namespace dramlens
