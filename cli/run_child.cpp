#include "cli/run_child.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <system_error>

#include "cli/group_signal_probe.h"

namespace dramlens::cli {
namespace {

constexpr int not_executable_status = 126;
constexpr int not_found_status = 127;
constexpr int killed_status_base = 128;

// Takes the signal's default action, which may be to die or to stop.
void suffer(int signal) {
  std::signal(signal, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  raise(signal);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  sigprocmask(SIG_BLOCK, &only, nullptr);
}

void forward(const siginfo_t& info, pid_t child, const GroupSignalProbe& probe) {
  const bool sent_to_group = probe.also_received(info.si_signo);
  if (sent_to_group && getpgid(child) == getpgrp()) return;
  // What the program sends to its parent is meant for whoever started dramlens.
  const bool from_child = info.si_code <= 0 && info.si_pid == child;
  const pid_t target = from_child ? getppid() : child;
  if (info.si_code == SI_QUEUE) {
    sigqueue(target, info.si_signo, info.si_value);
  } else {
    kill(target, info.si_signo);
  }
}

int wait_for(pid_t child, const sigset_t& signals, const GroupSignalProbe& probe) {
  for (;;) {
    siginfo_t info{};
    if (sigwaitinfo(&signals, &info) < 0) continue;
    if (info.si_signo != SIGCHLD) {
      forward(info, child, probe);
      continue;
    }
    int status = 0;
    if (waitpid(child, &status, WNOHANG | WUNTRACED) != child) continue;
    if (!WIFSTOPPED(status)) return status;
    // The shell waits for us to stop after Ctrl-Z. Whoever sends SIGSTOP will continue the program, but not us.
    if (WSTOPSIG(status) != SIGSTOP) suffer(WSTOPSIG(status));
  }
}

}  // namespace

int become(const std::vector<std::string>& command) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  execvp(words.front(), words.data());
  const int cause = errno;
  std::fprintf(stderr, "dramlens: cannot start %s: %s\n", words.front(), std::strerror(cause));
  return cause == ENOENT ? not_found_status : not_executable_status;
}

Outcome run_child(const std::vector<std::string>& command) {
  sigset_t all;
  sigset_t inherited_mask;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, &inherited_mask);
  // If SIGCHLD stayed ignored, the child's status would be thrown away.
  const auto inherited_child_action = std::signal(SIGCHLD, SIG_DFL);
  const GroupSignalProbe probe;

  int start_failure[2];
  if (pipe2(start_failure, O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  if (child == 0) {
    // SIGKILL cannot be forwarded.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) raise(SIGKILL);
    std::signal(SIGCHLD, inherited_child_action);
    sigprocmask(SIG_SETMASK, &inherited_mask, nullptr);
    const int status = become(command);
    _exit(write(start_failure[1], "!", 1) == 1 ? status : not_executable_status);
  }
  close(start_failure[1]);
  char mark = 0;
  const bool started = read(start_failure[0], &mark, 1) != 1;
  close(start_failure[0]);

  const int status = wait_for(child, all, probe);
  if (WIFSIGNALED(status)) return {.started = started, .signal = WTERMSIG(status)};
  return {.started = started, .exit_code = WEXITSTATUS(status)};
}

int pass_on(const Outcome& outcome) {
  if (outcome.signal == 0) return outcome.exit_code;
  // A core dump of dramlens would replace the program's.
  prctl(PR_SET_DUMPABLE, 0);
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  suffer(outcome.signal);
  // The first process of a container cannot kill itself.
  return killed_status_base + outcome.signal;
}

}  // namespace dramlens::cli
