// The first thing that a report says.
#pragma once

#include "report/report.h"

namespace dramlens::report {

// A few sentences on a finished report. The first is its headline. The entries that they name go into `mentions`.
std::vector<std::string> verdict_on(const Report& report, std::vector<Mention>& mentions);

}  // namespace dramlens::report
