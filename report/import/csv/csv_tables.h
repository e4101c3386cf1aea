// One tool's CSV tables in a file, which may hold several runs.
#pragma once

#include "report/import/csv/csv_table.h"

namespace dramlens::report {

class CsvTables {
 public:
  explicit CsvTables(Source source) : m_source(source) {}

  // Returns whether the line is a header. Any tool's header ends the table before it.
  bool read_line(std::string_view line, size_t line_number, NumberReader& numbers, const RecordSink& sink) {
    std::optional<CsvTable> next = CsvTable::from_header(line);
    if (!next) {
      if (m_table && m_table->read_line(line, line_number, numbers, sink)) m_last_row = line_number;
      return false;
    }
    finish(sink);
    m_table = next->source() == m_source ? std::move(next) : std::nullopt;
    return true;
  }

  void finish(const RecordSink& sink) {
    if (m_table) m_table->finish(sink);
  }

  [[nodiscard]] bool has_seen_header() const { return m_table.has_value(); }
  [[nodiscard]] bool has_read(size_t line_number) const { return m_last_row == line_number; }

 private:
  Source m_source;
  std::optional<CsvTable> m_table;
  size_t m_last_row = 0;
};

}  // namespace dramlens::report
