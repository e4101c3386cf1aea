// The output of ncu or nvprof as a Profile. docs/import.md lists the forms that are read.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "profile/profile.h"
#include "report/import/numbers.h"

namespace dramlens::report {

struct ImportOptions {
  std::optional<DecimalMark> decimal_mark;  // found from the file when not given
  std::optional<bool> flushed;              // ncu's --cache-control; found from its warning when not given
};

// `bytes` are the file's, in any encoding. Throws InputError.
Profile import_profile(std::string bytes, const ImportOptions& options = {});

// The same for a file, which may also be ncu's binary report, or "-" for standard input.
Profile import_file(const std::filesystem::path& file, const ImportOptions& options = {});

}  // namespace dramlens::report
