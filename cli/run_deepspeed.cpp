#include "cli/run_deepspeed.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "base/messages.h"
#include "base/text.h"

namespace dramlens::cli {
namespace {

constexpr const char* deepspeed_file_variable = "DS_ENV_FILE";

// In DeepSpeed's order, in which a later entry wins.
std::string users_deepspeed_entries() {
  std::string name = environment_value(deepspeed_file_variable);
  if (name.empty()) name = ".deepspeed_env";
  std::string entries;
  for (const std::string& folder : {environment_value("HOME"), std::string(".")}) {
    std::ifstream file(std::filesystem::path(folder) / name);
    for (std::string line; std::getline(file, line);) entries += line + '\n';
  }
  return entries;
}

// DeepSpeed pastes values into a command for pdsh and a shell, and its versions quote them in different ways.
bool survives_deepspeed(const std::string& value) {
  return value.find_first_of("\"'`$\\%;&|<>()\n") == std::string::npos;
}

}  // namespace

void export_through_deepspeed(const std::vector<std::string>& variables) {
  std::string entries = users_deepspeed_entries();
  for (const std::string& variable : variables) {
    if (const std::string value = environment_value(variable); survives_deepspeed(value)) {
      entries += fmt::format("{}={}\n", variable, value);
    } else if (entries.find(variable + '=') == std::string::npos) {
      tell(
          fmt::format("{} does not reach other hosts, because DeepSpeed would hand its value to a shell. Put it in "
                      ".deepspeed_env, quoted as your DeepSpeed needs.",
                      variable));
    }
  }
  // Only the launcher on this host reads it. It lives in memory for as long as this process does, across exec too.
  const int file = memfd_create("deepspeed_env", 0);
  if (file < 0 || write(file, entries.data(), entries.size()) != std::ssize(entries)) {
    return tell(fmt::format("ranks on other hosts are not profiled: cannot write DeepSpeed's variables: {}.",
                            std::strerror(errno)));
  }
  setenv(deepspeed_file_variable, fmt::format("/proc/{}/fd/{}", getpid(), file).c_str(), 1);
}

}  // namespace dramlens::cli
