#include <algorithm>
#include <utility>

#include "base/text.h"
#include "doctor/saved/figure.h"
#include "doctor/saved/nvbandwidth_results.h"

namespace dramlens::doctor {
namespace {

bool counts_from_zero(const std::vector<std::string_view>& words) {
  size_t next = 0;
  return std::ranges::all_of(words, [&](std::string_view word) { return parse_number<size_t>(word) == next++; });
}

void add_figures(NvbandwidthTest& test, const std::vector<std::string_view>& words, size_t columns, size_t line) {
  if (parse_number<size_t>(words[0]) != test.rows.size() || words.size() != columns + 1) {
    throw report::InputError(line, fmt::format("expected row {}, with {} figures", test.rows.size(), columns));
  }
  auto& row = test.rows.emplace_back();
  for (size_t i = 1; i < words.size(); ++i) {
    row.push_back(words[i] == "N/A" ? std::nullopt : std::optional(parse_figure(words[i], line)));
  }
}

}  // namespace

void read_nvbandwidth_device(std::string_view text, NvbandwidthResults& results) {
  const size_t colon = text.find(": ");
  const std::optional<int> gpu = parse_number<int>(text.substr(0, colon));
  if (!gpu || colon == std::string_view::npos) return;
  text.remove_prefix(colon + 2);
  results.models[*gpu] = text.substr(0, text.find(" ("));
}

void read_nvbandwidth_text(std::string_view text, NvbandwidthResults& results) {
  std::string name;
  bool is_open = false;
  size_t columns = 0;
  for (size_t line_number = 1; !text.empty(); ++line_number) {
    const std::string_view line = report::without_quoting(report::take_line(text));
    const std::vector<std::string_view> words = words_of(line);
    if (words.empty() || line.starts_with('"')) continue;
    if (line.find("GPU(column)") != std::string_view::npos && line.ends_with(')')) {
      results.tests.push_back({.name = name, .description = std::string(line), .line = line_number});
      is_open = true;
      columns = 0;
    } else if ((is_open ? columns == 0 : !name.empty()) && counts_from_zero(words)) {
      if (!std::exchange(is_open, true)) results.tests.push_back({.name = name, .line = line_number});
      columns = words.size();
    } else if (is_open && parse_number<size_t>(words[0])) {
      add_figures(results.tests.back(), words, columns, line_number);
    } else if (words[0] == "Running" && words.size() == 2 && line.ends_with('.')) {
      name = words[1].substr(0, words[1].size() - 1);
      is_open = false;
    } else if (words[0] == "SUM" && words.size() == 3) {
      if (is_open && name.empty()) results.tests.back().name = words[1];
      name.clear();
      is_open = false;
    } else if (words[0] == "Device") {
      read_nvbandwidth_device(trimmed(line.substr(words[0].size())), results);
    } else if (line.find("Invalid value when checking the pattern") != std::string_view::npos) {
      results.has_wrong_data = true;
    } else if (line.find(" in expression ") != std::string_view::npos && results.error.empty()) {
      results.error = line;
    }
  }
}

}  // namespace dramlens::doctor
