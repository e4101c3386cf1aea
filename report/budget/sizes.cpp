#include "report/budget/sizes.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <string>

#include "base/text.h"

namespace dramlens::report {
namespace {

constexpr std::string_view digits = "0123456789";

// Lower case, with one plain space for each kind of space, and none at the ends.
std::string normalised(std::string_view typed) {
  std::string text = lower_case(typed);
  for (const std::string_view space : {"\u00a0", "\u202f", "\u2009", "\t"}) {
    for (size_t at = text.find(space); at != std::string::npos; at = text.find(space, at))
      text.replace(at, space.size(), 1, ' ');
  }
  text.erase(text.find_last_not_of(' ') + 1);
  text.erase(0, text.find_first_not_of(" +"));
  return text;
}

[[noreturn]] void reject(std::string_view typed, std::string_view why) {
  throw SizeError(fmt::format("\"{}\" {}", typed, why));
}

bool starts_thousands_group(std::string_view rest) {
  return std::min(rest.find_first_not_of(digits), rest.size()) == 3;
}

// `whole` says that the number counts bytes, so that "4,096" can only be four thousand.
double parse_number(std::string_view number, bool whole, std::string_view typed) {
  std::string plain;
  const bool one_comma =
      std::count(number.begin(), number.end(), ',') == 1 && number.find('.') == std::string_view::npos;
  for (size_t i = 0; i < number.size(); ++i) {
    const char c = number[i];
    const bool groups = !plain.empty() && plain != "0" && plain.find('.') == std::string::npos &&
                        starts_thousands_group(number.substr(i + 1));
    if (c == ',' && groups && one_comma && !whole) {
      reject(typed, "could have a decimal comma or a thousands separator. Use a decimal point, or no separator.");
    }
    if (groups && std::string_view(", _'").find(c) != std::string_view::npos) continue;
    plain += c == ',' && one_comma ? '.' : c;
  }
  double value = 0;
  const auto [end, error] = std::from_chars(plain.data(), plain.data() + plain.size(), value);
  if (error != std::errc() || end != plain.data() + plain.size() || !std::isfinite(value)) {
    reject(typed, R"(is not a size. Write it like 4096, "4 KiB" or "1.5 MB".)");
  }
  if (value < 0) reject(typed, "is negative.");
  const size_t point = plain.find('.');
  const bool looks_grouped =
      point != std::string::npos && plain.size() - point == 4 && plain.find('e') == std::string::npos;
  if (whole && (value != std::floor(value) || looks_grouped)) {
    reject(typed, "is not a whole number of bytes. Add a unit, or leave out the separator.");
  }
  return value;
}

double unit_size(std::string_view unit, std::string_view typed) {
  constexpr std::string_view prefixes = "kmgt";
  bool names_bytes = false;
  for (const std::string_view ending : {"bytes", "byte", "b"}) {
    if (names_bytes || !unit.ends_with(ending)) continue;
    unit.remove_suffix(ending.size());
    names_bytes = true;
  }
  if (unit.empty()) return 1;
  const size_t prefix = prefixes.find(unit[0]);
  const auto power = static_cast<double>(prefix + 1);
  const std::string_view rest = unit.substr(1);
  if (prefix != std::string_view::npos) {
    if (rest == "i" || rest == "ibi" || rest == "ebi") return std::pow(1024, power);
    if (rest.empty() && !names_bytes) {
      reject(typed, fmt::format("could mean {0}B (1,000s) or {0}iB (1,024s). Write one of those.", "KMGT"[prefix]));
    }
    if (rest.empty() || unit == "kilo" || unit == "mega" || unit == "giga" || unit == "tera")
      return std::pow(1000, power);
  }
  reject(typed, "has an unknown unit. Use B, kB, MB, GB, TB, KiB, MiB, GiB or TiB.");
}

std::string_view without_trailing_spaces(std::string_view text) {
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

}  // namespace

double parse_size(std::string_view typed) {
  const std::string text = normalised(typed);
  const size_t last_digit = text.find_last_of(digits);
  if (last_digit == std::string::npos) reject(typed, R"(is not a size. Write it like 4096, "4 KiB" or "1.5 MB".)");
  const size_t unit_start = std::min(text.find_first_not_of(' ', last_digit + 1), text.size());
  const double unit = unit_size(std::string_view(text).substr(unit_start), typed);
  const double bytes = parse_number(std::string_view(text).substr(0, last_digit + 1), unit == 1, typed) * unit;
  if (!std::isfinite(bytes)) reject(typed, "is too large.");
  return bytes;
}

std::optional<double> parse_percentage(std::string_view typed) {
  const std::string text = normalised(typed);
  if (!text.ends_with('%')) return std::nullopt;
  return parse_number(without_trailing_spaces(std::string_view(text).substr(0, text.size() - 1)), false, typed) / 100;
}

}  // namespace dramlens::report
