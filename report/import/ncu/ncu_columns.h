// The raw page with a column for each launch and a row for each metric, as Nsight Compute's window exports it.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "report/import/csv/csv_row.h"
#include "report/import/numbers.h"
#include "report/import/record.h"

namespace dramlens::report {

class NcuColumns {
 public:
  // Returns whether the line is a row of such a table.
  bool read_line(std::string_view line, size_t line_number, NumberReader& numbers, const RecordSink& sink);
  void finish(const RecordSink& sink);

 private:
  void begin_table(std::string_view line, size_t line_number, const RecordSink& sink);
  void check_width(const CsvRow& row, size_t line_number) const;

  char m_separator = ',';
  std::vector<size_t> m_columns;  // of the launches. One without a title before them may hold the units
  std::vector<Record> m_launches;
  std::set<std::string, std::less<>> m_keys;  // of the rows so far that could begin a table
};

}  // namespace dramlens::report
