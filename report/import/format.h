// A profiler whose output can be imported. Each has a folder here, and a row in formats.cpp.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "report/import/numbers.h"
#include "report/import/record.h"

namespace dramlens::report {

// What a profiler says about the run, outside its tables.
struct RunFacts {
  std::string command;
  int64_t pid = 0;
  bool uncontrolled_caches = false;
  std::string error;  // the first that it reported
};

// Every format's reader sees every line, and skips those that are not its own.
class FormatReader {
 public:
  virtual ~FormatReader() = default;

  // For a line that starts with "==", such as "==PROF== ..." or "==1234== ...".
  virtual void read_message(std::string_view line, RunFacts& facts) = 0;
  virtual void read_line(std::string_view line, size_t line_number, NumberReader& numbers, const RecordSink& sink) = 0;
  virtual void finish(const RecordSink& sink) = 0;
  [[nodiscard]] virtual bool has_seen_header() const = 0;
};

struct Format {
  Source source;
  const char* tool;
  bool can_flush_caches;
  // How to run it so that it gives these.
  const char* for_dram_bytes;
  const char* for_each_launch;
  const char* for_exact_units;  // null if it cannot
  std::unique_ptr<FormatReader> (*make_reader)();
  // For a file without records: what is wrong, if it is this tool's output in a form that is not read. Else null.
  const char* (*diagnose)(std::string_view text);
};

std::span<const Format* const> all_formats();
const Format& format_of(Source source);

}  // namespace dramlens::report
