// The rows of each view, from the sites.
#pragma once

#include "report/program/program.h"

namespace dramlens::report {

// `program` has its sites, places and tensors' names. Tensors that moved nothing are dropped.
void add_views(ProgramReport& program, const Report& report);

}  // namespace dramlens::report
