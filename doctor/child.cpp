#include "doctor/child.h"

#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstring>
#include <memory>
#include <optional>
#include <system_error>
#include <thread>

#include "base/helper_command.h"

namespace dramlens::doctor {
namespace {

using namespace std::chrono_literals;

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
  pid_t child = 0;
  if (const int error = HelperCommand(command, variables, fileno(log.get())).start(child); error != 0) {
    throw std::system_error(error, std::generic_category(), "cannot start " + command.front());
  }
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
