#pragma once

#include <pthread.h>

#include <csignal>

namespace dramlens {

// Within this scope, writing to a pipe that nobody reads does not end the program.
class BrokenPipesIgnored {
 public:
  BrokenPipesIgnored() {
    sigemptyset(&m_signal);
    sigaddset(&m_signal, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &m_signal, &m_before);
    sigset_t pending;
    sigpending(&pending);
    m_was_pending = sigismember(&pending, SIGPIPE) == 1;
  }
  ~BrokenPipesIgnored() {
    const timespec at_once{};
    if (!m_was_pending) sigtimedwait(&m_signal, nullptr, &at_once);
    pthread_sigmask(SIG_SETMASK, &m_before, nullptr);
  }
  BrokenPipesIgnored(const BrokenPipesIgnored&) = delete;
  BrokenPipesIgnored& operator=(const BrokenPipesIgnored&) = delete;

 private:
  sigset_t m_signal{};
  sigset_t m_before{};
  bool m_was_pending = false;
};

}  // namespace dramlens
