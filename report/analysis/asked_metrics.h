// The metrics that the user named with --metrics, under those names.
#pragma once

#include "report/report.h"

namespace dramlens::report {

// `settings` is Process::settings.
std::vector<std::string> asked_metrics(const std::string& settings);

// Adds those with nvprof's names to `counters`. Returns a sentence that gives them all, or nothing if none is there.
std::string tell_asked_metrics(const std::vector<std::string>& names, std::vector<RawCounter>& counters);

}  // namespace dramlens::report
