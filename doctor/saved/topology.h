// The table that `nvidia-smi topo -m` prints.
#pragma once

#include <string_view>
#include <vector>

#include "doctor/diagnosis.h"

namespace dramlens::doctor {

// Empty if the text has no such table. Throws InputError.
std::vector<GpuRoutes> read_topology(std::string_view text);

}  // namespace dramlens::doctor
