#include "report/import/import.h"

#include <algorithm>

#include "base/text.h"
#include "report/import/format.h"
#include "report/import/input_text.h"
#include "report/import/ncu/ncu_report.h"
#include "report/import/profile_builder.h"

namespace dramlens::report {
namespace {

// Nothing unless the line is a profiler's own. A spreadsheet takes it for a row: it may quote it, and pads it.
std::optional<std::string_view> message_in(std::string_view line) {
  const bool quoted = line.starts_with('"');
  if (!line.substr(quoted ? 1 : 0).starts_with("==")) return std::nullopt;
  return line.substr(0, line.find_last_not_of(quoted ? ",;\t\"" : ",;\t") + 1).substr(quoted ? 1 : 0);
}

const char* why_nothing_was_found(std::string_view text, bool has_header) {
  const auto mentions = [&](std::string_view words) { return text.find(words) != std::string_view::npos; };
  if (text.find_first_not_of(" \t\n") == std::string_view::npos) return "the file is empty";
  if (mentions("ERR_NVGPUCTRPERM")) {
    return "the profiler had no permission to read the counters (ERR_NVGPUCTRPERM). `dramlens doctor` gives the remedy";
  }
  if (mentions("No kernels were profiled") || mentions("No events/metrics were profiled")) {
    return "the profiler says that it profiled no kernel";
  }
  if (mentions("nvbandwidth") || mentions("GPU(column)") || mentions("P2P=") || mentions("CPU Affinity")) {
    return "this describes the links between GPUs, and no kernel. `dramlens doctor FILE` reads the output of "
           "nvbandwidth, p2pBandwidthLatencyTest and `nvidia-smi topo -m`";
  }
  if (has_header) return "the table has a header but no rows";
  for (const Format* format : all_formats()) {
    if (const char* problem = format->diagnose(text)) return problem;
  }
  if (mentions("NVPROF is profiling") || mentions("==PROF==")) {
    return "the file has the profiler's messages but no table with a kernel's name and its metrics. ncu prints its "
           "table to stdout; nvprof prints to stderr";
  }
  return "found no table with a kernel's name and its metrics, as `ncu` and `nvprof --metrics` print";
}

Profile read_tables(std::string_view text, NumberReader& numbers, std::optional<bool> flushed) {
  ProfileBuilder builder;
  const RecordSink sink = [&](Record record) { builder.add(std::move(record)); };
  RunFacts facts;
  std::vector<std::unique_ptr<FormatReader>> readers;
  for (const Format* format : all_formats()) readers.push_back(format->make_reader());
  std::string_view rest = text;
  for (size_t line_number = 1; !rest.empty(); ++line_number) {
    const std::string_view line = take_line(rest);
    if (trimmed(line).empty()) continue;
    const std::optional<std::string_view> message = message_in(line);
    for (const auto& reader : readers) {
      message ? reader->read_message(*message, facts) : reader->read_line(line, line_number, numbers, sink);
    }
  }
  for (const auto& reader : readers) reader->finish(sink);
  const std::string error = facts.error.empty() ? "" : "The profiler reported an error: " + excerpt(facts.error);
  if (builder.empty()) {
    const std::string why = why_nothing_was_found(text, std::ranges::any_of(readers, &FormatReader::has_seen_header));
    throw InputError(error.empty() ? why : why + ". " + error);
  }

  Profile profile = std::move(builder).finish(flushed.value_or(!facts.uncontrolled_caches));
  if (profile.process.command.empty()) {
    profile.process.command = facts.command;
    profile.process.pid = facts.pid;
  }
  if (!error.empty()) profile.notices.push_back({"import-error", error + ". Launches that failed have no figures."});
  return profile;
}

}  // namespace

Profile import_file(const std::filesystem::path& file, const ImportOptions& options) {
  std::optional<ConvertedReport> report = convert_ncu_report(file);
  if (!report) return import_profile(read_input(file), options);
  return import_profile(std::move(report->csv), {DecimalMark::point, options.flushed.value_or(report->flushed)});
}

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
