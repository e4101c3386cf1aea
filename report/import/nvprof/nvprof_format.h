// nvprof's metrics, as text or as CSV.
#pragma once

#include "report/import/format.h"

namespace dramlens::report {

extern const Format nvprof_format;

}  // namespace dramlens::report
