// One ranked list of what the rules and the kernels' findings would save.
#pragma once

#include "report/program/dataflow.h"

namespace dramlens::report {

// `program` has steps, and `flow` has been priced. No byte is promised twice.
std::vector<Opportunity> opportunities_in(const Dataflow& flow, const ProgramReport& program, const Report& report);

}  // namespace dramlens::report
