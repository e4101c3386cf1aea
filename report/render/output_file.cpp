#include "report/render/output_file.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <fstream>
#include <iostream>
#include <stdexcept>
#include <system_error>

#include "profile/profile_file.h"

namespace dramlens::report {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(const std::string& target, int error) {
  throw std::runtime_error(fmt::format("cannot write {}: {}. Choose another place with -o.", target,
                                       std::generic_category().message(error == 0 ? EIO : error)));
}

void write_in_place(const fs::path& file, const fs::path& shown, const std::function<void(std::ostream&)>& write) {
  errno = 0;
  std::ofstream out(file, std::ios::binary);
  if (out) write(out);
  if (out) out.close();
  if (!out) fail(shown.string(), errno);
}

}  // namespace

void write_output(const fs::path& file, const std::function<void(std::ostream&)>& write) {
  if (file == "-") {
    write(std::cout);
    if (!std::cout.flush()) fail("to standard output", errno);
    return;
  }
  if (file.extension() == profile_extension) {
    throw std::runtime_error(fmt::format("{} is the name of a profile. Choose another with -o.", file.string()));
  }
  // A rename would replace a device, a pipe or a link instead of writing to it.
  std::error_code error;
  const fs::file_status status = fs::symlink_status(file, error);
  if (fs::exists(status) && !fs::is_regular_file(status)) {
    write_in_place(file, file, write);
    return;
  }
  // Ranks on several hosts may finish together, so the pid alone is not unique.
  const fs::path draft = file.parent_path() / fmt::format(".dramlens-{}-{}.tmp", getpid(),
                                                          std::chrono::steady_clock::now().time_since_epoch().count());
  try {
    write_in_place(draft, file, write);
    fs::rename(draft, file, error);
    if (error) fail(file.string(), error.value());
  } catch (...) {
    fs::remove(draft, error);
    throw;
  }
}

}  // namespace dramlens::report
