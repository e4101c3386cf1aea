// Nsight Compute's CSV: the details page and the raw page.
#pragma once

#include "report/import/format.h"

namespace dramlens::report {

extern const Format ncu_format;

}  // namespace dramlens::report
