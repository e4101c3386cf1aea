// The CSV tables of ncu and nvprof. A long one has a row for each metric, a wide one a row for each launch.
#pragma once

#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "report/import/csv/csv_row.h"
#include "report/import/numbers.h"
#include "report/import/record.h"

namespace dramlens::report {

class CsvTable {
 public:
  // Nothing if `line` is not such a table's header.
  static std::optional<CsvTable> from_header(std::string_view line);

  [[nodiscard]] Source source() const { return m_source; }

  // False for a line that is no row of this table, such as the program's own output.
  bool read_line(std::string_view line, size_t line_number, NumberReader& numbers, const RecordSink& sink);

  // Hands over a long table's records, whose rows may have come in any order.
  void finish(const RecordSink& sink);

 private:
  using Column = std::optional<size_t>;

  CsvTable(std::vector<std::string> names, CsvRow units, char separator);

  [[nodiscard]] Column column(std::initializer_list<std::string_view> names) const;
  [[nodiscard]] bool is_data(const CsvRow& row, size_t line_number) const;
  void check_width(const CsvRow& row, size_t line_number) const;
  [[nodiscard]] Record describe_launch(const CsvRow& row) const;
  Record& record_of(const CsvRow& row);

  std::vector<std::string> m_names;  // in lower case
  char m_separator;
  Source m_source;
  Column m_id, m_pid, m_program, m_host, m_kernel, m_grid, m_block, m_device, m_capability, m_launches, m_stream;
  Column m_metric, m_unit, m_mean, m_low, m_high;

  CsvRow m_units;  // of a wide table
  std::vector<Record> m_records;
  std::unordered_map<std::string, size_t> m_record_index;
};

}  // namespace dramlens::report
