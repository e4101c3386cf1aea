#include "report/import/numbers.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "report/import/input_text.h"

namespace dramlens::report {
namespace {

constexpr std::string_view decimal_digits = "0123456789";
constexpr double largest_number = 1e24;  // keeps every sum and product of readings finite

const char* to_string(DecimalMark mark) {
  return mark == DecimalMark::point ? "point" : "comma";
}

// "8,391,424", "8 391 424" or the Indian "83,91,424" without the separators.
std::optional<std::string> ungrouped(std::string_view whole) {
  size_t end = whole.find_first_not_of(decimal_digits);
  if (end == std::string_view::npos) return std::string(whole);
  const char separator = whole[end];
  if (end == 0 || end > 3 || whole[0] == '0' || std::string_view(",. '").find(separator) == std::string_view::npos) {
    return std::nullopt;
  }
  std::string plain(whole.substr(0, end));
  while (end < whole.size()) {
    if (whole[end] != separator) return std::nullopt;
    const size_t start = end + 1;
    end = std::min(whole.find_first_not_of(decimal_digits, start), whole.size());
    if (end - start != 3 && (end - start != 2 || end == whole.size())) return std::nullopt;
    plain += whole.substr(start, end - start);
  }
  return plain;
}

}  // namespace

std::optional<double> parse_decimal(std::string_view text, DecimalMark mark) {
  if (text.starts_with('+')) text.remove_prefix(1);
  const std::string_view mantissa = text.substr(0, text.find_first_of("eE"));
  const std::string_view whole = mantissa.substr(0, mantissa.find(mark == DecimalMark::point ? '.' : ','));
  std::optional<std::string> plain = ungrouped(whole);
  if (!plain) return std::nullopt;
  if (whole.size() < mantissa.size()) plain->append(".").append(mantissa.substr(whole.size() + 1));
  plain->append(text.substr(mantissa.size()));

  double value = 0;
  const char* end = plain->data() + plain->size();
  const auto [stop, error] = std::from_chars(plain->data(), end, value);
  if (error != std::errc{} || stop != end || value > largest_number) return std::nullopt;
  return value;
}

std::optional<uint32_t> parse_whole(std::string_view text) {
  const double value = std::max(parse_decimal(text, DecimalMark::point).value_or(-1),
                                parse_decimal(text, DecimalMark::comma).value_or(-1));
  if (value < 0 || value != std::floor(value) || value > std::numeric_limits<int32_t>::max()) return std::nullopt;
  return static_cast<uint32_t>(value);
}

std::optional<double> NumberReader::read(std::string_view text, bool is_count, size_t line) {
  const std::optional<double> with_point = parse_decimal(text, DecimalMark::point);
  if (text.find_first_of(".,") == std::string_view::npos) return with_point;
  const std::optional<double> with_comma = parse_decimal(text, DecimalMark::comma);
  if (!with_point && !with_comma) return std::nullopt;
  if (!with_point || !with_comma) {
    learn(with_point ? DecimalMark::point : DecimalMark::comma, text, line);
  } else if (is_count) {
    return std::max(*with_point, *with_comma);
  } else if (!m_mark && !m_guess) {
    m_guess = Sighting{line, std::string(text)};
  }
  return m_mark == DecimalMark::comma ? with_comma : with_point;
}

void NumberReader::learn(DecimalMark mark, std::string_view text, size_t line) {
  if (!m_mark) {
    m_mark = mark;
    m_evidence = {line, std::string(text)};
  }
  if (m_mark == mark) return;
  if (m_fixed) {
    throw InputError(line, fmt::format("{} is not a number with a decimal {}", excerpt(text), to_string(*m_mark)));
  }
  throw InputError(
      line, fmt::format("{} needs a decimal {}, but {} on line {} needs a decimal {}. A spreadsheet may "
                        "have changed some numbers: use the file as the tool wrote it",
                        excerpt(text), to_string(mark), excerpt(m_evidence.text), m_evidence.line, to_string(*m_mark)));
}

std::optional<DecimalMark> NumberReader::mark_for_second_pass() const {
  if (!m_guess) return std::nullopt;
  if (m_mark) return m_mark;
  throw InputError(m_guess->line, fmt::format("{} could have decimals or thousands, and no other number in the file "
                                              "tells which. Give --decimal point or --decimal comma",
                                              excerpt(m_guess->text)));
}

}  // namespace dramlens::report
