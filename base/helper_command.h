// A second process for dramlens's own purposes, which is not profiled.
#pragma once

#include <spawn.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace dramlens {

// Where a Python environment has CUPTI. It is no setting, and so helpers get it too.
constexpr const char* cupti_folder_variable = "DRAMLENS_CUPTI_FOLDER";

class HelperCommand {
 public:
  // It gets this environment without dramlens's settings and injection, plus `variables`. Its stdout and stderr go to
  // `output`, if that is given.
  explicit HelperCommand(std::vector<std::string> words, const std::map<std::string, std::string>& variables = {},
                         std::optional<int> output = std::nullopt);
  ~HelperCommand();
  HelperCommand(const HelperCommand&) = delete;
  HelperCommand& operator=(const HelperCommand&) = delete;

  // Returns 0 or an errno value, and allocates nothing.
  int start(pid_t& child) const;

  // Waits for its end. This process gets no SIGCHLD, and none of its waits can see the child. Returns the wait status.
  // Throws std::system_error if it cannot be started.
  int run_unseen() const;

 private:
  std::vector<std::string> m_words;
  std::vector<std::string> m_environment;
  std::vector<char*> m_word_pointers;
  std::vector<char*> m_environment_pointers;
  posix_spawn_file_actions_t m_actions{};
  posix_spawnattr_t m_attributes{};
};

}  // namespace dramlens
