// One row of the report, from its evidence.
#pragma once

#include "report/evidence.h"

namespace dramlens::report {

// The figures alone: enough for totals and for the timeline.
KernelReport measure_entry(const Evidence& evidence);

// Everything but `variant` and `ranks`.
KernelReport explain_entry(const Evidence& evidence);

}  // namespace dramlens::report
