// The step, as the verdict tells it.
#pragma once

#include "report/program/program.h"

namespace dramlens::report {

// Nothing for a program without steps, or one whose bytes were not counted.
std::vector<std::string> tell_step(const ProgramReport& program);

}  // namespace dramlens::report
