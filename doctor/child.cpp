#include "doctor/child.h"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstring>
#include <memory>
#include <optional>
#include <system_error>
#include <thread>

namespace dramlens::doctor {
namespace {

using namespace std::chrono_literals;

std::vector<std::string> child_environment(const std::map<std::string, std::string>& variables) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry; ++entry) {
    const std::string_view text = *entry;
    const std::string name(text.substr(0, text.find('=')));
    const bool profiles = name.starts_with("DRAMLENS_") || name.ends_with("_INJECTION64_PATH");
    if (!profiles && !variables.contains(name)) entries.emplace_back(text);
  }
  for (const auto& [name, value] : variables) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

pid_t spawn(std::vector<std::string> command, std::vector<std::string> environment, int output) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  pid_t child = 0;
  const int error = posix_spawn(&child, command.front().c_str(), &actions, nullptr, pointers_to(command).data(),
                                pointers_to(environment).data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot start " + command.front());
  return child;
}

std::optional<int> wait_for(pid_t child, std::chrono::seconds limit) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    if (std::chrono::steady_clock::now() > deadline) return std::nullopt;
    std::this_thread::sleep_for(5ms);
  }
  return status;
}

// dramlens ends with one line that says why it failed.
std::string last_message(std::string_view output) {
  constexpr std::string_view prefix = "dramlens: ";
  const size_t start = output.rfind(prefix);
  if (start == std::string_view::npos) return {};
  output.remove_prefix(start + prefix.size());
  std::string_view message = output.substr(0, output.find('\n'));
  if (message.ends_with('.')) message.remove_suffix(1);
  return std::string(message);
}

}  // namespace

ChildResult run_with_deadline(const std::vector<std::string>& command,
                              const std::map<std::string, std::string>& variables, std::chrono::seconds limit) {
  const std::unique_ptr<FILE, int (*)(FILE*)> log(std::tmpfile(), std::fclose);
  if (!log) throw std::system_error(errno, std::generic_category(), "cannot create a temporary file");
  std::signal(SIGCHLD, SIG_DFL);  // if ignored, as some batch systems leave it, the child's status is lost
  const pid_t child = spawn(command, child_environment(variables), fileno(log.get()));
  const std::optional<int> status = wait_for(child, limit);
  if (!status) {
    kill(child, SIGKILL);
    wait_for(child, 5s);  // a process stuck in the driver may never end
  }

  ChildResult result;
  std::rewind(log.get());
  for (int byte = 0; (byte = std::fgetc(log.get())) != EOF;) result.output += static_cast<char>(byte);
  if (!status) {
    result.problem = fmt::format("it did not end within {} s", limit.count());
  } else if (WIFSIGNALED(*status)) {
    result.problem = fmt::format("it was ended by a signal ({})", strsignal(WTERMSIG(*status)));
  } else if (WEXITSTATUS(*status) != 0) {
    result.problem = last_message(result.output);
    if (result.problem.empty()) result.problem = fmt::format("it exited with status {}", WEXITSTATUS(*status));
  }
  return result;
}

}  // namespace dramlens::doctor
