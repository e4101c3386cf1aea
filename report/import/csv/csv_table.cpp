#include "report/import/csv/csv_table.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "profile/legacy_metrics.h"
#include "report/import/input_text.h"
#include "report/import/launch_fields.h"
#include "report/import/metric_value.h"

namespace dramlens::report {
namespace {

std::string_view cell(const CsvRow& row, std::optional<size_t> column) {
  return column && *column < row.cells.size() ? std::string_view(row.cells[*column]) : std::string_view();
}

bool is_metric_column(const std::string& name) {
  return name.find('_') != std::string::npos && name != "correlation_id";
}

bool is_known_metric(std::string_view name) {
  return name.find("__") != std::string_view::npos || !legacy_terms(name).empty();
}

// ncu's window puts the unit behind each name, where its command prints a row of them. Empty for the command's.
CsvRow take_units(std::vector<std::string>& names) {
  CsvRow units;
  for (size_t i = 0; i < names.size(); ++i) {
    const auto [label, unit] = split_unit(names[i]);
    if (unit.empty()) continue;
    units.cells.resize(names.size());
    units.cells[i] = unit;
    const std::string name = metric_behind(label, unit);
    names[i] = name.starts_with("launch__") ? std::string(label) : name;  // "Block Size" has three numbers here
  }
  return units;
}

}  // namespace

CsvTable::CsvTable(std::vector<std::string> names, CsvRow units, char separator)
    : m_names(std::move(names)),
      m_separator(separator),
      m_source(column({"kernel"}) ? Source::nvprof : Source::ncu),
      m_id(column({"id"})),
      m_pid(column({"process id"})),
      m_program(column({"process name"})),
      m_host(column({"host name"})),
      m_kernel(column({"kernel name", "kernel", "demangled name", "function name"})),
      m_grid(column({"grid size"})),
      m_block(column({"block size"})),
      m_device(column({"device", "device id", "device name"})),
      m_capability(column({"cc"})),
      m_launches(column({"invocations"})),
      m_stream(column({"stream"})),
      m_metric(column({"metric name", "event name"})),
      m_unit(column({"metric unit"})),
      m_mean(column({"metric value", "avg", "average"})),
      m_low(column({"min", "minimum"})),
      m_high(column({"max", "maximum"})),
      m_units(std::move(units)) {}

std::optional<CsvTable> CsvTable::from_header(std::string_view line) {
  const std::string lower = lower_case(line);
  if (lower.find("kernel") == std::string::npos && lower.find(" name") == std::string::npos) return std::nullopt;
  for (const char separator : {',', ';', '\t'}) {
    if (lower.find(separator) == std::string::npos) continue;
    std::vector<std::string> names = split_csv_row(lower, separator).cells;
    CsvRow units = take_units(names);
    CsvTable table(std::move(names), std::move(units), separator);
    const bool has_values = table.m_metric ? table.m_mean.has_value()
                                           : (table.m_id || table.m_stream || !table.m_units.cells.empty()) &&
                                                 std::ranges::any_of(table.m_names, is_metric_column);
    if (table.m_kernel && has_values) return table;
  }
  return std::nullopt;
}

CsvTable::Column CsvTable::column(std::initializer_list<std::string_view> names) const {
  for (const std::string_view name : names) {
    const auto found = std::ranges::find(m_names, name);
    if (found != m_names.end()) return found - m_names.begin();
  }
  return std::nullopt;
}

bool CsvTable::is_data(const CsvRow& row, size_t line_number) const {
  const Column number = m_id ? m_id : m_launches ? m_launches : m_stream;
  const std::string_view kernel = cell(row, m_kernel);
  if (kernel.empty() && lower_case(row.cells.front()).starts_with("total")) return false;  // a spreadsheet's sum
  if (number && !parse_whole(cell(row, number))) {
    // Passing over a damaged row, as over the program's own output, would lose its figures without a word.
    const bool is_profilers =
        m_metric ? is_known_metric(cell(row, m_metric)) : kernel.ends_with(')') && row.cells.size() == m_names.size();
    if (!is_profilers) return false;
    throw InputError(line_number, fmt::format("the column {} holds {}, which is not a whole number",
                                              excerpt(m_names[*number]), excerpt(cell(row, number))));
  }
  // A program's own table may also start with a number, but hardly has a name where the kernel's is.
  return kernel.empty() ? number && row.cells.size() >= m_names.size() : !parse_decimal(kernel, DecimalMark::point);
}

void CsvTable::check_width(const CsvRow& row, size_t line_number) const {
  // The details page leaves the columns for rules off its metric rows.
  const auto last_metric = std::find_if(m_names.rbegin(), m_names.rend(), is_metric_column);
  const size_t needed = m_metric ? std::max(*m_metric, *m_mean) + 1 : m_names.rend() - last_metric;
  const auto beyond_header = row.cells.begin() + std::min(m_names.size(), row.cells.size());
  if (row.cells.size() < needed ||
      std::any_of(beyond_header, row.cells.end(), [](const std::string& text) { return !text.empty(); })) {
    throw InputError(line_number, fmt::format("this row has {} cells and the header has {}. Restore the row, or "
                                              "delete it to import the rest",
                                              row.cells.size(), m_names.size()));
  }
  if (cell(row, m_kernel).empty()) throw InputError(line_number, "this row has no kernel name");
}

Record CsvTable::describe_launch(const CsvRow& row) const {
  Record record;
  record.source = m_source;
  record.host = cell(row, m_host);
  record.program = cell(row, m_program);
  record.pid = parse_whole(cell(row, m_pid)).value_or(0);
  record.device = cell(row, m_device);
  record.compute_capability = cell(row, m_capability);
  record.kernel = cell(row, m_kernel);
  record.grid = parse_dimensions(cell(row, m_grid)).value_or(Dim3{});
  record.block = parse_dimensions(cell(row, m_block)).value_or(Dim3{});
  record.launches = std::max(parse_whole(cell(row, m_launches)).value_or(1), 1U);
  return record;
}

Record& CsvTable::record_of(const CsvRow& row) {
  const std::string key = m_id ? fmt::format("{}\n{}\n{}", cell(row, m_id), cell(row, m_pid), cell(row, m_host))
                               : fmt::format("{}\n{}\n{}\n{}\n{}", cell(row, m_kernel), cell(row, m_device),
                                             cell(row, m_grid), cell(row, m_block), cell(row, m_pid));
  const auto [entry, added] = m_record_index.try_emplace(key, m_records.size());
  // Without ids, a metric that comes again starts the kernel's next launch.
  if (added || (!m_id && !m_launches && m_records[entry->second].find(cell(row, m_metric)))) {
    entry->second = m_records.size();
    m_records.push_back(describe_launch(row));
  }
  return m_records[entry->second];
}

bool CsvTable::read_line(std::string_view line, size_t line_number, NumberReader& numbers, const RecordSink& sink) {
  const CsvRow row = split_csv_row(line, m_separator);
  const bool data = is_data(row, line_number);
  // A rule's advice may run over several lines; it comes after the metric's cells.
  const bool values_are_whole = m_metric && row.cells.size() > std::max(*m_metric, *m_mean) + 1;
  if (row.cut_short && !values_are_whole && (data || (line.starts_with('"') && row.cells.size() > 1))) {
    throw InputError(line_number, "this row ends inside quotes. Restore it, or delete it to import the rest");
  }
  if (!data) {
    const bool is_units = m_units.cells.empty() && cell(row, m_kernel).empty() && row.cells.size() > *m_kernel &&
                          std::ranges::any_of(row.cells, [](const std::string& text) { return !text.empty(); });
    if (is_units) m_units = row;
    return false;
  }
  check_width(row, line_number);
  if (m_metric) {
    add_metric(
        record_of(row),
        {cell(row, m_metric), cell(row, m_unit), cell(row, m_mean), cell(row, m_low), cell(row, m_high), line_number},
        numbers);
    return true;
  }
  Record record = describe_launch(row);
  for (size_t i = 0; i < m_names.size(); ++i) {
    if (!is_metric_column(m_names[i])) continue;
    add_metric(record, {.name = m_names[i], .unit = cell(m_units, i), .mean = cell(row, i), .line = line_number},
               numbers);
  }
  sink(std::move(record));
  return true;
}

void CsvTable::finish(const RecordSink& sink) {
  for (Record& record : m_records) sink(std::move(record));
  m_records.clear();
  m_record_index.clear();
}

}  // namespace dramlens::report
