#pragma once

#include <string>

namespace dramlens::collectors {

// Empty if this machine has a GPU that CUDA can use. Builds without the CUDA Toolkit have this too.
std::string gpu_problem();

}  // namespace dramlens::collectors
