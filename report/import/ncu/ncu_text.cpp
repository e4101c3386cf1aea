#include "report/import/ncu/ncu_text.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "report/import/input_text.h"
#include "report/import/launch_fields.h"

namespace dramlens::report {
namespace {

constexpr size_t most_heading_lines = 64;

bool starts_advice(std::string_view line) {
  constexpr std::array<std::string_view, 4> marks{"OPT", "INF", "WRN", "ERR"};
  return line.find_first_of(" \t") == 3 && std::ranges::count(marks, line.substr(0, 3)) > 0;
}

bool has_other_value(const Record& launch, const Record& row) {
  return std::ranges::any_of(row.metrics, [&](const auto& metric) {
    const std::optional<Reading> earlier = launch.find(metric.first);
    return is_vital(metric.first) && earlier && earlier->mean != metric.second.mean;
  });
}

}  // namespace

void NcuText::read_line(std::string_view line, size_t line_number, NumberReader& numbers, const RecordSink& sink) {
  line = without_quoting(line);
  if (std::exchange(m_last_line, line_number) + 1 != line_number || line.empty()) {
    m_is_in_advice = false;
    m_loose_lines.clear();
  }
  if (line.empty()) return;
  // The digits that are left in the row above would pass for its value.
  if (m_last_row != 0 && m_last_row + 1 == line_number && line.find_first_not_of("0123456789.,") == line.npos) {
    throw InputError(m_last_row, "this row goes on in the next line, as if a terminal had wrapped it. Join the two");
  }
  if (read_heading(line, sink) || read_layout(line, sink) || m_is_in_advice) {
    m_loose_lines.clear();
  } else if (const std::optional<NcuTextRow> row = parse_ncu_text_row(line, m_is_summary)) {
    m_loose_lines.clear();
    read_row(*row, line_number, numbers, sink);
  } else {
    if (m_loose_lines.size() == most_heading_lines) m_loose_lines.erase(m_loose_lines.begin());
    m_loose_lines.emplace_back(line);
  }
}

bool NcuText::read_heading(std::string_view line, const RecordSink& sink) {
  if (line.find('@') != std::string_view::npos && read_process(line, m_process)) {
    m_process.device.clear();
    m_process.compute_capability.clear();
    return true;
  }
  if (line.ends_with(',')) return false;
  NcuHeading heading = parse_ncu_heading(line);
  const bool goes_on = !m_loose_lines.empty() && m_loose_lines.back().ends_with(',');
  if (!heading.is_certain() && !(goes_on && heading.launch.kernel.empty())) {
    if (heading.launch.kernel.empty() && !heading.launch.device.empty()) {
      m_process.device = heading.launch.device;
      m_process.compute_capability = heading.launch.compute_capability;
      return true;
    }
    if (m_is_in_advice || !is_signature(heading.launch.kernel)) return false;
  }
  std::string whole(line);
  for (auto earlier = m_loose_lines.rbegin(); earlier != m_loose_lines.rend(); ++earlier) {
    if (!heading.launch.kernel.empty() && !is_end_of_name(heading.launch.kernel)) break;
    whole.insert(0, *earlier + (earlier->ends_with(',') || heading.launch.kernel.empty() ? " " : ""));
    heading = parse_ncu_heading(whole);
  }
  // The line before may have held the name alone, and been taken for a heading of its own.
  if (heading.launch.kernel.empty() && m_launch && m_launch->metrics.empty() && m_sections.empty()) {
    heading.launch.kernel = m_launch->kernel;
    if (!heading.has_geometry) {
      heading.launch.grid = m_launch->grid;
      heading.launch.block = m_launch->block;
    }
    m_launch.reset();
  }
  begin_launch(heading, sink);
  return true;
}

bool NcuText::read_layout(std::string_view line, const RecordSink& sink) {
  if (line.starts_with("Section:")) {
    if (!m_launch || m_sections.contains(line)) begin_launch({.is_summary = m_is_summary}, sink);
    m_sections.emplace(line);
    m_is_in_advice = false;
  } else if (line.starts_with("Metric Name")) {
    // A rule's table of key figures has no units, and cuts long names in two.
    m_is_in_advice = line.find("Guidance") != std::string_view::npos;
    m_is_summary = line.find("Minimum") != std::string_view::npos;
  } else if (starts_advice(line)) {
    m_is_in_advice = true;
  } else {
    return line.starts_with("---");
  }
  return true;
}

void NcuText::read_row(const NcuTextRow& row, size_t line_number, NumberReader& numbers, const RecordSink& sink) {
  // A program may print "Block Size 256" or "Duration 5 ms" of its own.
  const bool has_sure_heading = m_launch && m_is_launch_certain && !row.name.starts_with("gpu__time");
  if (row.unit.empty() && m_sections.empty() && !has_sure_heading) return;
  Record values;
  add_metric(values, {row.name, row.unit, row.mean, row.low, row.high, line_number}, numbers);
  // The same counter with another value: a table was pasted without its heading.
  if (!m_launch || has_other_value(*m_launch, values)) begin_launch({.is_summary = m_is_summary}, sink);
  if (!values.device_name.empty()) m_launch->device_name = values.device_name;
  m_launch->metrics.merge(values.metrics);
  if (is_vital(row.name) && row.mean.find('(') == std::string::npos) m_last_row = line_number;
}

void NcuText::begin_launch(const NcuHeading& heading, const RecordSink& sink) {
  finish(sink);
  Record& launch = m_launch.emplace(heading.launch);
  launch.host = m_process.host;
  launch.program = m_process.program;
  launch.pid = m_process.pid;
  if (launch.kernel.empty()) launch.kernel = unnamed_kernel;
  if (launch.device.empty()) {
    launch.device = m_process.device;
    launch.compute_capability = m_process.compute_capability;
  }
  m_is_launch_certain = heading.is_certain();
  m_has_failed = heading.has_geometry && launch.grid == Dim3{};
  m_is_summary = heading.is_summary;
  m_is_in_advice = false;
}

void NcuText::finish(const RecordSink& sink) {
  if (m_launch && (m_is_launch_certain || !m_launch->metrics.empty())) {
    if (m_has_failed) m_launch->metrics.clear();
    sink(std::move(*m_launch));
  }
  m_launch.reset();
  m_sections.clear();
}

}  // namespace dramlens::report
