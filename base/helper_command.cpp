#include "base/helper_command.h"

#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <system_error>

#include "base/signals_blocked.h"

// The name of clone() that no sanitizer or MPI library replaces.
extern "C" int __clone(int (*)(void*), void*, int, void*, ...);  // NOLINT(bugprone-reserved-identifier)

namespace dramlens {
namespace {

std::vector<std::string> helper_environment(const std::map<std::string, std::string>& variables) {
  std::vector<std::string> entries;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::string name(text.substr(0, text.find('=')));
    const bool profiles =
        (name.starts_with("DRAMLENS_") && name != cupti_folder_variable) || name.ends_with("_INJECTION64_PATH");
    if (!profiles && !variables.contains(name)) entries.emplace_back(text);
  }
  for (const auto& [name, value] : variables) entries.emplace_back(name).append("=").append(value);
  return entries;
}

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

struct UnseenRun {
  const HelperCommand& command;
  int error = 0;
  int status = 0;
};

int start_and_wait(void* data) {
  auto& run = *static_cast<UnseenRun*>(data);
  std::signal(SIGCHLD, SIG_DFL);
  pid_t child = 0;
  run.error = run.command.start(child);
  if (run.error == 0) waitpid(child, &run.status, 0);
  return 0;
}

}  // namespace

HelperCommand::HelperCommand(std::vector<std::string> words, const std::map<std::string, std::string>& variables,
                             std::optional<int> output)
    : m_words(std::move(words)),
      m_environment(helper_environment(variables)),
      m_word_pointers(pointers_to(m_words)),
      m_environment_pointers(pointers_to(m_environment)) {
  posix_spawn_file_actions_init(&m_actions);
  if (output) {
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO})
      posix_spawn_file_actions_adddup2(&m_actions, *output, stream);
  }
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_init(&m_attributes);
  posix_spawnattr_setsigmask(&m_attributes, &none);
  posix_spawnattr_setflags(&m_attributes, POSIX_SPAWN_SETSIGMASK);
}

HelperCommand::~HelperCommand() {
  posix_spawnattr_destroy(&m_attributes);
  posix_spawn_file_actions_destroy(&m_actions);
}

int HelperCommand::start(pid_t& child) const {
  return posix_spawn(&child, m_words.front().c_str(), &m_actions, &m_attributes, m_word_pointers.data(),
                     m_environment_pointers.data());
}

// A child that was cloned without an exit signal is unseen, but only until it calls exec. So it stays a go-between.
int HelperCommand::run_unseen() const {
  std::vector<char> stack(size_t{256} << 10U);
  UnseenRun run{*this};
  const SignalsBlocked quiet;
  const pid_t go_between =
      __clone(start_and_wait, stack.data() + stack.size(), CLONE_VM | CLONE_VFORK | CLONE_FILES, &run);
  if (go_between < 0) run.error = errno;
  if (go_between > 0) waitpid(go_between, nullptr, __WCLONE);
  if (run.error != 0) throw std::system_error(run.error, std::generic_category(), "cannot start " + m_words.front());
  return run.status;
}

}  // namespace dramlens
