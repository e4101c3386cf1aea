#include "tests/inject/programs/support/process.h"

#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>

namespace programs {
namespace {

std::vector<char*> command_line(std::vector<std::string>& words) {
  words.insert(words.begin(), std::filesystem::read_symlink("/proc/self/exe"));
  std::vector<char*> pointers(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();
  return pointers;
}

}  // namespace

void become_case(std::vector<std::string> words) {
  const std::vector<char*> command = command_line(words);
  execv(command[0], command.data());
  std::abort();
}

pid_t spawn_case(std::vector<std::string> words, int input) {
  const std::vector<char*> command = command_line(words);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (input >= 0) posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  pid_t child = 0;
  if (posix_spawn(&child, command[0], &actions, nullptr, command.data(), environ) != 0) std::abort();
  posix_spawn_file_actions_destroy(&actions);
  return child;
}

void print_status_of(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  std::printf("child's status: %d\n", WIFEXITED(status) ? WEXITSTATUS(status) : -1);
}

void wait_for_test() {
  constexpr int limit_ms = 60'000;
  std::puts("waiting");
  pollfd input{STDIN_FILENO, POLLIN};
  poll(&input, 1, limit_ms);
}

}  // namespace programs
