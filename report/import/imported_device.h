#pragma once

#include "report/import/record.h"

namespace dramlens::report {

// The GPU that a record ran on: what the file says, completed from the maker's published figures for its name.
Device describe_imported_device(const Record& record);

}  // namespace dramlens::report
