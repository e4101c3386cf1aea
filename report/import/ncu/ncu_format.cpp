#include "report/import/ncu/ncu_format.h"

#include "base/text.h"
#include "report/import/csv/csv_tables.h"
#include "report/import/ncu/ncu_columns.h"
#include "report/import/ncu/ncu_text.h"

namespace dramlens::report {
namespace {

class NcuReader final : public FormatReader {
 public:
  void read_message(std::string_view line, RunFacts& facts) override {
    facts.uncontrolled_caches |= line.find("uncontrolled GPU caches") != std::string_view::npos;
    constexpr std::string_view error = "==ERROR==";
    if (line.starts_with(error) && facts.error.empty()) facts.error = trimmed(line.substr(error.size()));
  }
  void read_line(std::string_view line, size_t line_number, NumberReader& numbers, const RecordSink& sink) override {
    if (m_tables.read_line(line, line_number, numbers, sink)) return m_columns.finish(sink);
    if (m_tables.has_read(line_number) || m_columns.read_line(line, line_number, numbers, sink)) return;
    m_text.read_line(line, line_number, numbers, sink);
  }
  void finish(const RecordSink& sink) override {
    m_tables.finish(sink);
    m_columns.finish(sink);
    m_text.finish(sink);
  }
  [[nodiscard]] bool has_seen_header() const override { return m_tables.has_seen_header(); }

 private:
  CsvTables m_tables{Source::ncu};
  NcuColumns m_columns;
  NcuText m_text;
};

const char* diagnose_ncu(std::string_view text) {
  return text.find("Section: ") != std::string_view::npos
             ? "this looks like ncu's text output, but no line is a kernel's heading or a metric with its value. Keep "
               "the line breaks"
             : nullptr;
}

}  // namespace

const Format ncu_format{.source = Source::ncu,
                        .tool = "ncu",
                        .can_flush_caches = true,
                        .for_dram_bytes = "ncu --csv --page raw --section MemoryWorkloadAnalysis_Tables",
                        .for_each_launch = "ncu without --print-summary",
                        .for_exact_units = "Add --print-units base to ncu",
                        .make_reader = []() -> std::unique_ptr<FormatReader> { return std::make_unique<NcuReader>(); },
                        .diagnose = diagnose_ncu};

}  // namespace dramlens::report
