#include "config/output/installation.h"

namespace dramlens::config {

std::filesystem::path injection_library_path() {
  const std::filesystem::path command = std::filesystem::read_symlink("/proc/self/exe");
  return (command.parent_path() / DRAMLENS_BIN_TO_LIB / "libdramlens.so").lexically_normal();
}

std::filesystem::path command_path_beside(const std::filesystem::path& library) {
  std::error_code ignored;
  return (std::filesystem::canonical(library, ignored).parent_path() / DRAMLENS_LIB_TO_BIN / "dramlens")
      .lexically_normal();
}

}  // namespace dramlens::config
