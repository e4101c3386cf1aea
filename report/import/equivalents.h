// Gives a record's metrics the names under which the analysis looks for them.
#pragma once

#include "report/import/record.h"

namespace dramlens::report {

// `compute_major` is 0 if unknown.
void add_equivalents(Record& record, int compute_major);

}  // namespace dramlens::report
