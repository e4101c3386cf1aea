#include "report/import/ncu/ncu_columns.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "report/import/input_text.h"
#include "report/import/launch_fields.h"
#include "report/import/metric_value.h"

namespace dramlens::report {
namespace {

constexpr ptrdiff_t most_separators = 1'000'000;

// The best name comes last.
constexpr std::array<std::string_view, 4> leading_keys{"id", "function name", "demangled name", "kernel name"};

// Whether the row is about the launch rather than a metric.
bool describe_column(Record& launch, std::string_view key, const std::string& value, bool has_better_name) {
  if (key == "function name" || key == "demangled name" || key == "kernel name") {
    if (!value.empty() && (launch.kernel.empty() || !has_better_name)) launch.kernel = value;
  } else if (key == "device name" || key == "device") {
    launch.device = value;
  } else if (key == "cc") {
    launch.compute_capability = value;
  } else if (key == "process") {
    read_process(value, launch);
  } else if (const auto dimensions = parse_dimensions(value); dimensions && key.ends_with(" size")) {
    if (key == "grid size") launch.grid = *dimensions;
    if (key == "block size") launch.block = *dimensions;
  } else {
    return false;
  }
  return true;
}

}  // namespace

void NcuColumns::begin_table(std::string_view line, size_t line_number, const RecordSink& sink) {
  const size_t key_end = line.find_first_of(",;\t");
  if (key_end == std::string_view::npos) return;
  const std::string key = lower_case(split_csv_row(line.substr(0, key_end), ',').cells.front());
  if (std::ranges::count(leading_keys, key) == 0) return;
  if (!m_launches.empty() && m_keys.insert(key).second) return;

  if (std::ranges::count(line, line[key_end]) > most_separators) {
    throw InputError(line_number, "this row is too wide to be read. Export fewer launches, or use ncu --csv");
  }
  const std::vector<std::string> cells = split_csv_row(line, line[key_end]).cells;
  std::vector<size_t> columns;
  for (size_t i = 1; i < cells.size(); ++i) {
    if (cells[i].empty()) continue;
    if (key == "id" && !parse_whole(cells[i])) return;
    columns.push_back(i);
  }
  if (columns.empty()) return;
  finish(sink);
  m_separator = line[key_end];
  m_columns = std::move(columns);
  m_launches.resize(m_columns.size());
  m_keys = {key};
}

void NcuColumns::check_width(const CsvRow& row, size_t line_number) const {
  const size_t width = m_columns.back() + 1;
  const auto beyond = row.cells.begin() + std::min(width, row.cells.size());
  if (row.cut_short) {
    throw InputError(line_number, "this row ends inside quotes. Restore it, or delete it to import the rest");
  }
  if (row.cells.size() < width || !std::all_of(beyond, row.cells.end(), std::mem_fn(&std::string::empty))) {
    throw InputError(line_number, fmt::format("this row has {} cells and the table's first has {}. Restore the row, "
                                              "or delete it to import the rest",
                                              row.cells.size(), width));
  }
}

bool NcuColumns::read_line(std::string_view line, size_t line_number, NumberReader& numbers, const RecordSink& sink) {
  line.remove_prefix(std::min(line.find_first_not_of(",;\t"), line.size()));  // empty columns at the left
  begin_table(line, line_number, sink);
  if (m_launches.empty()) return false;
  CsvRow row = split_csv_row(line, m_separator);
  const std::string label = lower_case(row.cells.front());
  auto [key, unit] = split_unit(label);
  if (row.cells.size() == 1 || (!is_metric_name(key) && key.find("__") != std::string_view::npos)) return false;
  if (unit.empty() && m_columns.front() > 1) unit = row.cells[1];
  const std::string metric = metric_behind(key, unit);
  if (is_vital(metric) && is_metric_name(metric)) check_width(row, line_number);
  if (row.cells.size() <= m_columns.back()) return false;

  const bool has_better_name =
      std::any_of(std::ranges::find(leading_keys, key), leading_keys.end(),
                  [&, key = key](auto other) { return other != key && m_keys.contains(other); });
  for (size_t i = 0; i < m_launches.size(); ++i) {
    const std::string& value = row.cells[m_columns[i]];
    if (describe_column(m_launches[i], key, value, has_better_name) || !is_metric_name(metric)) continue;
    add_metric(m_launches[i], {.name = key, .unit = unit, .mean = value, .line = line_number}, numbers);
  }
  return is_metric_name(metric);
}

void NcuColumns::finish(const RecordSink& sink) {
  for (Record& launch : m_launches) {
    if (launch.metrics.empty()) continue;  // some other table, such as the program's own
    if (launch.kernel.empty()) launch.kernel = unnamed_kernel;
    sink(std::move(launch));
  }
  m_launches.clear();
}

}  // namespace dramlens::report
