#include "report/import/nvprof/nvprof_format.h"

#include "base/text.h"
#include "report/import/csv/csv_tables.h"
#include "report/import/nvprof/nvprof_text.h"

namespace dramlens::report {
namespace {

class NvprofReader final : public FormatReader {
 public:
  void read_message(std::string_view line, RunFacts& facts) override {
    constexpr std::string_view application = "== Profiling application: ";
    const size_t found = line.find(application, 2);
    if (found == std::string_view::npos || !facts.command.empty()) return;
    facts.pid = parse_whole(line.substr(2, found - 2)).value_or(0);
    facts.command = trimmed(line.substr(found + application.size()));
  }

  void read_line(std::string_view line, size_t line_number, NumberReader& numbers, const RecordSink& sink) override {
    const bool is_csv_header = m_tables.read_line(line, line_number, numbers, sink);
    if (!is_csv_header) m_text.read_line(line, line_number, numbers, sink);
  }

  void finish(const RecordSink& sink) override {
    m_tables.finish(sink);
    m_text.finish(sink);
  }

  [[nodiscard]] bool has_seen_header() const override { return m_tables.has_seen_header(); }

 private:
  CsvTables m_tables{Source::nvprof};
  NvprofText m_text;
};

const char* diagnose_nvprof(std::string_view text) {
  const auto mentions = [&](std::string_view words) { return text.find(words) != std::string_view::npos; };
  if (mentions("GPU activities") || mentions("Event result")) {
    return "this nvprof output has no metrics. Run nvprof with --metrics dram_read_bytes,dram_write_bytes";
  }
  return mentions("Profiling result") ? "this form of nvprof's output is not read. Run nvprof again with --csv"
                                      : nullptr;
}

}  // namespace

const Format nvprof_format{
    .source = Source::nvprof,
    .tool = "nvprof",
    .can_flush_caches = false,
    .for_dram_bytes = "nvprof --metrics dram_read_bytes,dram_write_bytes",
    .for_each_launch = "nvprof with --print-gpu-trace --csv",
    .for_exact_units = nullptr,
    .make_reader = []() -> std::unique_ptr<FormatReader> { return std::make_unique<NvprofReader>(); },
    .diagnose = diagnose_nvprof};

}  // namespace dramlens::report
