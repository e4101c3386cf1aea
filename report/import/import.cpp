#include "report/import/import.h"

#include "base/text.h"
#include "report/import/csv/csv_table.h"
#include "report/import/input_text.h"
#include "report/import/nvprof/nvprof_text.h"
#include "report/import/profile_builder.h"

namespace dramlens::report {
namespace {

// What the tools say about the run in their own "==PROF==" and "==1234==" lines.
struct Banners {
  std::string command;
  int64_t pid = 0;
  bool uncontrolled_caches = false;

  static bool starts(std::string_view line) { return line.starts_with("==") || line.starts_with("\"=="); }

  void read(std::string_view line) {
    // A spreadsheet takes the line for a row: it may quote it, and pads it with separators.
    const bool quoted = line.starts_with('"');
    line = line.substr(0, line.find_last_not_of(quoted ? ",;\t\"" : ",;\t") + 1).substr(quoted ? 1 : 0);
    constexpr std::string_view application = "== Profiling application: ";
    if (const size_t found = line.find(application, 2); found != std::string_view::npos && command.empty()) {
      pid = parse_whole(line.substr(2, found - 2)).value_or(0);
      command = trimmed(line.substr(found + application.size()));
    }
    uncontrolled_caches |= line.find("uncontrolled GPU caches") != std::string_view::npos;
  }
};

const char* why_nothing_was_found(std::string_view text, bool has_header) {
  const auto mentions = [&](std::string_view words) { return text.find(words) != std::string_view::npos; };
  if (text.find_first_not_of(" \t\n") == std::string_view::npos) return "the file is empty";
  if (mentions("ERR_NVGPUCTRPERM")) {
    return "the profiler had no permission to read the counters (ERR_NVGPUCTRPERM). `dramlens doctor` gives the remedy";
  }
  if (mentions("No kernels were profiled") || mentions("No events/metrics were profiled")) {
    return "the profiler says that it profiled no kernel";
  }
  if (has_header) return "the table has a header but no rows";
  if (mentions("Section: ")) return "this is ncu's text output. Run ncu again with --csv";
  if (mentions("GPU activities") || mentions("Event result")) {
    return "this nvprof output has no metrics. Run nvprof with --metrics dram_read_bytes,dram_write_bytes";
  }
  if (mentions("Profiling result")) return "this form of nvprof's output is not read. Run nvprof again with --csv";
  if (mentions("NVPROF is profiling") || mentions("==PROF==")) {
    return "the file has the profiler's messages but no table with a kernel's name and its metrics. ncu prints its "
           "table to stdout, given --csv; nvprof prints to stderr";
  }
  return "found no table with a kernel's name and its metrics, as `ncu --csv` and `nvprof --metrics` print";
}

Profile read_tables(std::string_view text, NumberReader& numbers, std::optional<bool> flushed) {
  ProfileBuilder builder;
  const RecordSink sink = [&](Record record) { builder.add(std::move(record)); };
  Banners banners;
  NvprofText nvprof_text;
  std::optional<CsvTable> table;
  std::string_view rest = text;
  for (size_t line_number = 1; !rest.empty(); ++line_number) {
    const std::string_view line = take_line(rest);
    if (trimmed(line).empty()) continue;
    if (Banners::starts(line)) {
      banners.read(line);
    } else if (std::optional<CsvTable> next = CsvTable::from_header(line)) {
      if (table) table->finish(sink);
      table = std::move(next);
    } else {
      if (table) table->read_line(line, line_number, numbers, sink);
      nvprof_text.read_line(line, line_number, numbers, sink);
    }
  }
  if (table) table->finish(sink);
  nvprof_text.finish(sink);
  if (builder.empty()) throw InputError(why_nothing_was_found(text, table.has_value()));

  Profile profile = std::move(builder).finish(flushed.value_or(!banners.uncontrolled_caches));
  if (profile.process.command.empty()) {
    profile.process.command = banners.command;
    profile.process.pid = banners.pid;
  }
  return profile;
}

}  // namespace

Profile import_profile(std::string bytes, const ImportOptions& options) {
  const std::string text = decode_text(std::move(bytes));
  NumberReader numbers(options.decimal_mark);
  Profile profile = read_tables(text, numbers, options.flushed);
  if (const std::optional<DecimalMark> mark = numbers.mark_for_second_pass()) {
    numbers = NumberReader(mark);
    profile = read_tables(text, numbers, options.flushed);
  }
  return profile;
}

}  // namespace dramlens::report
