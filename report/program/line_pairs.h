// Which line of an old run is which of a new one, after edits have moved them.
#pragma once

#include "report/program/program.h"

namespace dramlens::report {

// From old names to new ones, as in "train.py:12". Within a function, lines pair by their text; those that are left
// pair in order, if both runs have as many.
std::map<std::string, std::string> pair_lines(const ProgramReport& before, const ProgramReport& after);

// The text with each old name in it replaced. A line without a partner is marked, so that it matches no new one.
std::string with_new_lines(const std::string& text, const std::map<std::string, std::string>& pairs);

}  // namespace dramlens::report
