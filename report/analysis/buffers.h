// A kernel's bytes by the argument that points to them.
#pragma once

#include "report/evidence.h"

namespace dramlens::report {

std::vector<BufferTraffic> buffer_rows(const Study& study);

}  // namespace dramlens::report
