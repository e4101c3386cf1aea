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

// "argument 2", or "argument 0, pointer 3" inside a struct.
std::string argument_label(uint32_t argument, uint32_t pointer);

// Short names, with the launch shape and variant and graph added where entries share a name. No two are the same.
std::vector<std::string> entry_labels(const std::vector<KernelReport>& kernels);

}  // namespace dramlens::report
