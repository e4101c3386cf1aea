// What ncu says about a launch beside its metrics, in the spellings of its several forms.
#pragma once

#include <optional>
#include <string_view>

#include "report/import/record.h"

namespace dramlens::report {

// "(1024, 1, 1)" or "1,024,    1,    1". Nothing unless there are three whole numbers.
std::optional<Dim3> parse_dimensions(std::string_view text);

// "[1077] python3" or "[1077] python3@127.0.0.1". False, with `record` unchanged, for any other text.
bool read_process(std::string_view text, Record& record);

}  // namespace dramlens::report
