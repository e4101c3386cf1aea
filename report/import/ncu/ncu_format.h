// Nsight Compute's details page and raw page, as CSV or as text.
#pragma once

#include "report/import/format.h"

namespace dramlens::report {

extern const Format ncu_format;

}  // namespace dramlens::report
