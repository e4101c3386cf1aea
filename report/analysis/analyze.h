// From profiles to a Report.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "profile/profile.h"
#include "report/report.h"

namespace dramlens::report {

// Bytes a launch that the user expects. A ledger starts from them.
struct Expectation {
  std::optional<double> read;
  std::optional<double> write;
};

using Expectations = std::function<Expectation(const std::string& demangled_name)>;

struct AnalysisOptions {
  std::function<bool(const std::string& demangled_name)> keep_kernel;  // empty keeps all
  Expectations expectations;                                           // may be empty
  bool keep_events = false;                                            // fills Report::events
  bool with_sources = true;                                            // unless the run itself was given --source off
};

// Reads the files one at a time. One that cannot be read becomes a notice; if none can, throws ProfileError.
// Of several files of one process, only the most complete counts.
Report analyze_files(const std::vector<std::filesystem::path>& files, const AnalysisOptions& options = {});

Report analyze_profiles(const std::vector<Profile>& profiles, const AnalysisOptions& options = {});

}  // namespace dramlens::report
