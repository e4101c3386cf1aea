// The parts of dramlens, found from where the running command is, so that an install can be moved.
#pragma once

#include <filesystem>

namespace dramlens::config {

// Where libdramlens.so belongs. A build without CUDA has no file there.
std::filesystem::path injection_library_path();

}  // namespace dramlens::config
