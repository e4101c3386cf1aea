#include "cli/group_signal_probe.h"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <ctime>

#include "config/job/process_tree.h"

namespace dramlens::cli {
namespace {

// Slurm signals a step's processes one after another.
constexpr timespec longest_wait{.tv_sec = 0, .tv_nsec = 50'000'000};

// `pkill dramlens` must not reach the probe, or the program would never hear of it.
void take_another_name() {
  constexpr const char* name = "signal-witness";
  prctl(PR_SET_NAME, name);
  const size_t size = config::read_small_file("/proc/self/cmdline").size();
  if (size > 0) std::strncpy(program_invocation_name, name, size - 1);
}

[[noreturn]] void answer_questions(int socket) {
  take_another_name();
  unsigned char signal = 0;
  while (read(socket, &signal, 1) == 1) {
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal);
    const bool received = sigtimedwait(&only, nullptr, &longest_wait) == signal;
    if (write(socket, &received, 1) != 1) break;
  }
  _exit(0);
}

}  // namespace

GroupSignalProbe::GroupSignalProbe() {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return;
  m_pid = fork();
  if (m_pid == 0) {
    close(ends[0]);
    answer_questions(ends[1]);
  }
  close(ends[1]);
  m_socket = ends[0];
}

GroupSignalProbe::~GroupSignalProbe() {
  if (m_socket >= 0) close(m_socket);
  if (m_pid < 0) return;
  kill(m_pid, SIGKILL);
  waitpid(m_pid, nullptr, 0);
}

bool GroupSignalProbe::also_received(int signal) const {
  // A probe that was stopped with its group could not answer, and a second SIGCONT does no harm.
  if (signal == SIGCONT && m_pid > 0) {
    kill(m_pid, SIGCONT);
    return false;
  }
  const auto question = static_cast<unsigned char>(signal);
  bool received = false;
  return send(m_socket, &question, 1, MSG_NOSIGNAL) == 1 && read(m_socket, &received, 1) == 1 && received;
}

}  // namespace dramlens::cli
