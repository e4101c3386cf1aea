// What ncu prints without --csv: the details page, the raw page and their summaries, whole or as people paste them.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "report/import/ncu/ncu_heading.h"
#include "report/import/ncu/ncu_text_row.h"

namespace dramlens::report {

class NcuText {
 public:
  // Skips lines that are no part of it.
  void read_line(std::string_view line, size_t line_number, NumberReader& numbers, const RecordSink& sink);
  void finish(const RecordSink& sink);

 private:
  bool read_heading(std::string_view line, const RecordSink& sink);
  bool read_layout(std::string_view line, const RecordSink& sink);
  void read_row(const NcuTextRow& row, size_t line_number, NumberReader& numbers, const RecordSink& sink);
  void begin_launch(const NcuHeading& heading, const RecordSink& sink);

  Record m_process;  // and the device, where a summary names it once for all its kernels
  std::optional<Record> m_launch;
  std::set<std::string, std::less<>> m_sections;  // of that launch
  bool m_is_launch_certain = false;
  bool m_has_failed = false;
  bool m_is_summary = false;
  bool m_is_in_advice = false;
  std::vector<std::string> m_loose_lines;  // just before this line: perhaps the start of a wrapped heading
  size_t m_last_line = 0;
  size_t m_last_row = 0;
};

}  // namespace dramlens::report
