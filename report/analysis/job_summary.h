// What shows only when a run's processes are seen together.
#pragma once

#include "report/report.h"

namespace dramlens::report {

// Marks the ranks whose time or bytes a launch stand apart from the others'.
void mark_outliers(std::vector<RankShare>& ranks);

// Fills missing_ranks and `complete`, with a notice for ranks that are missing or were cut short.
void check_completeness(Report& report);

}  // namespace dramlens::report
