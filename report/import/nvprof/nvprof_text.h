// The "Metric result" table that nvprof prints without --csv.
#pragma once

#include <optional>
#include <string_view>

#include "report/import/numbers.h"
#include "report/import/record.h"

namespace dramlens::report {

class NvprofText {
 public:
  // Skips lines that are no part of the table.
  void read_line(std::string_view line, size_t line_number, NumberReader& numbers, const RecordSink& sink);
  void finish(const RecordSink& sink);

 private:
  enum class Table { unknown, metrics, events };

  void read_metric(std::string_view line, size_t line_number, NumberReader& numbers);

  Table m_table = Table::unknown;
  std::string m_device;
  std::optional<Record> m_kernel;
};

}  // namespace dramlens::report
