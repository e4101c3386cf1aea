// The parts of dramlens, found from where one of them is, so that an install can be moved.
#pragma once

#include <filesystem>

namespace dramlens::config {

// Where libdramlens.so belongs. A build without CUDA has no file there.
std::filesystem::path injection_library_path();

// Where the command belongs that was installed with this libdramlens.so, which may be a link to it.
std::filesystem::path command_path_beside(const std::filesystem::path& library);

}  // namespace dramlens::config
