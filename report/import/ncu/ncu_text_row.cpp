#include "report/import/ncu/ncu_text_row.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>
#include <vector>

#include "base/text.h"

namespace dramlens::report {
namespace {

using Words = std::span<const std::string_view>;

bool starts_a_value(std::string_view word) {
  return (word[0] >= '0' && word[0] <= '9') || word == "(!)" || word == "nan" || word == "n/a" || word == "inf";
}

std::string joined(Words words) {
  return fmt::format("{}", fmt::join(words, " "));
}

// Spaces may also group digits. A summary's values always have decimals, which then show where each ends.
std::vector<std::string> summary_values(Words words) {
  std::vector<std::string> values;
  bool continues = false;
  for (const std::string_view word : words) {
    if (word == "(!)") continue;
    continues ? values.back().append(" ").append(word) : values.emplace_back(word);
    continues = words.size() > 3 && word.find_first_not_of("0123456789") == std::string_view::npos;
  }
  return values;
}

// How many of the first words name the metric: "dram__bytes.sum", "Duration", "Duration (gpu__time_duration.sum)".
size_t words_in_name(Words words) {
  constexpr size_t longest_label = 5;
  if (is_metric_name(words[0])) return 1;
  for (size_t i = 1; i < words.size(); ++i) {
    const std::string_view word = words[i];
    if (word.starts_with('(') && word.ends_with(')') && is_metric_name(word.substr(1, word.size() - 2))) return i + 1;
  }
  for (size_t count = 1; count <= std::min(words.size(), longest_label); ++count) {
    if (is_known_label(joined(words.first(count)))) return count;
  }
  return 0;
}

}  // namespace

std::optional<NcuTextRow> parse_ncu_text_row(std::string_view line, bool is_summary) {
  std::vector<std::string_view> all_words = words_of(line);
  std::erase(all_words, "|");  // a table in Markdown
  const size_t name_words = all_words.empty() ? 0 : words_in_name(all_words);
  if (name_words == 0 || name_words == all_words.size()) return std::nullopt;
  const std::string label = joined(Words(all_words).first(name_words));
  Words words = Words(all_words).subspan(name_words);
  if (label == "device__attribute_display_name") return NcuTextRow{.name = label, .mean = joined(words)};

  NcuTextRow row;
  if (!starts_a_value(words[0])) {
    const std::string_view unit = words[0];
    row.unit = unit.starts_with('[') && unit.ends_with(']') ? unit.substr(1, unit.size() - 2) : unit;
    words = words.subspan(1);
  }
  row.name = metric_behind(label, row.unit);
  // Behind a unit of bytes, whatever stands there is meant as the value, and must be refused if it is none.
  if (!is_metric_name(row.name) || words.empty() || !(starts_a_value(words[0]) || row.unit.ends_with("byte"))) {
    return std::nullopt;
  }
  const std::vector<std::string> values = is_summary ? summary_values(words) : std::vector<std::string>();
  if (values.size() == 3) {
    row.low = values[0];
    row.high = values[1];
    row.mean = values[2];
  } else {
    row.mean = joined(words);
  }
  return row;
}

}  // namespace dramlens::report
