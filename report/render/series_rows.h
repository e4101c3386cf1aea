// The rows of a table of kernels in which each series is one.
#pragma once

#include "report/report.h"

namespace dramlens::report {

struct KernelRows {
  std::vector<KernelReport> entries;  // with only what such a table shows
  std::vector<std::string> labels;
};

// The largest comes first.
KernelRows with_series_as_one(const std::vector<KernelReport>& kernels);

}  // namespace dramlens::report
