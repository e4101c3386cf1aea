// Kernel names short enough for a table.
#pragma once

#include <string>
#include <vector>

#include "report/report.h"

namespace dramlens::report {

// One short name for each demangled name. Names that differ get short names that differ.
std::vector<std::string> shorten_names(const std::vector<std::string>& names);

std::vector<std::string> short_names(const std::vector<KernelReport>& kernels);

// "4096x256", "(32,8)x(16,16)", or nothing for work that has no grid.
std::string launch_label(const KernelReport& kernel);

// Short names, with the launch shape and variant added where entries share a name.
std::vector<std::string> entry_labels(const std::vector<KernelReport>& kernels);

}  // namespace dramlens::report
