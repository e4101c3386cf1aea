// ncu's binary report, which only ncu can read.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace dramlens::report {

struct ConvertedReport {
  std::string csv;  // the raw page
  bool flushed = true;
};

// Nothing if `file` is no such report. Throws InputError if ncu is not installed or cannot read it.
std::optional<ConvertedReport> convert_ncu_report(const std::filesystem::path& file);

}  // namespace dramlens::report
