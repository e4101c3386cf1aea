// The text of the lines that move bytes, read from the program's files as they are now.
#pragma once

#include "report/program/program.h"

namespace dramlens::report {

// With a few lines around each. A file that has changed since `start_unix_ns` is left out: its lines may have moved.
void add_sources(ProgramReport& program, int64_t start_unix_ns);

}  // namespace dramlens::report
