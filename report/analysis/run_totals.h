// The bytes of the whole run, in all and by client.
#pragma once

#include "report/report.h"

namespace dramlens::report {

// From the report's entries, and from its timeline if that was sampled.
void add_run_totals(Report& report);

}  // namespace dramlens::report
