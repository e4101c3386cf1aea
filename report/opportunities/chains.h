// The launches of a step that one kernel could stand in for.
#pragma once

#include "report/program/dataflow.h"

namespace dramlens::report {

// Each chain is in order, and has two launches or more. All of it could run where its last launch does: nothing in
// between needs its results or changes its inputs. Only its first launches may do more than stream through their data.
std::vector<std::vector<size_t>> chains_in(const Dataflow& flow);

}  // namespace dramlens::report
