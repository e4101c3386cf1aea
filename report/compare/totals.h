// The change in a run's total bytes.
#pragma once

#include "report/compare/comparison.h"

namespace dramlens::report {

// A graph's nodes have entries of their own, so sums take the nodes or the whole, never both.
std::vector<const KernelReport*> summable_entries(const std::vector<KernelReport>& entries, const Report& report);

// Launches are counted exactly. Where launches that were added or removed explain most of a change in `total`, only the
// rest of it is noise, however uncertain each run's total is.
void narrow_noise(Change& change, const Report& old_report, const Report& new_report, Figure KernelReport::*total);

}  // namespace dramlens::report
