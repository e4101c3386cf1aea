#include "profile/code_file.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>

namespace dramlens {

std::string code_file_identity(std::span<const unsigned char> build_id, const std::filesystem::path& file) {
  if (!build_id.empty()) return fmt::format("{:02x}", fmt::join(build_id, ""));
  struct stat status {};
  if (stat(file.c_str(), &status) != 0) return "";
  return fmt::format("{}-{}.{:09}", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

}  // namespace dramlens
