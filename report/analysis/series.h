// Finds the entries that are one kernel with a drifting grid.
#pragma once

#include "report/report.h"

namespace dramlens::report {

// Sets each member's `series`.
void mark_series(std::vector<KernelReport>& kernels);

}  // namespace dramlens::report
