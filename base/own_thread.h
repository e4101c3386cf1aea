// Telling dramlens's own calls and threads from the program's.
#pragma once

#include <sys/prctl.h>

#include <array>
#include <thread>
#include <utility>

#include "base/signals_blocked.h"
#include "base/without_exceptions.h"

namespace dramlens {

// Within this scope, the hooks ignore this thread's CUDA calls.
class OwnCalls {
 public:
  OwnCalls() : m_before(std::exchange(are_being_made, true)) {}
  ~OwnCalls() { are_being_made = m_before; }
  OwnCalls(const OwnCalls&) = delete;
  OwnCalls& operator=(const OwnCalls&) = delete;

  static inline thread_local bool are_being_made = false;

 private:
  bool m_before;
};

// Threads that start within this scope, CUPTI's too, are named "dramlens" and get none of the program's signals.
class OwnThreads {
 public:
  OwnThreads() {
    prctl(PR_GET_NAME, m_name.data());
    prctl(PR_SET_NAME, "dramlens");
  }
  ~OwnThreads() { prctl(PR_SET_NAME, m_name.data()); }
  OwnThreads(const OwnThreads&) = delete;
  OwnThreads& operator=(const OwnThreads&) = delete;

 private:
  SignalsBlocked m_quiet;
  std::array<char, 16> m_name{};
};

template <class Function>
std::thread start_own_thread(Function function) {
  const OwnThreads own;
  return std::thread([function = std::move(function)] {
    const OwnCalls calls;
    without_exceptions("profiling stopped", function);
  });
}

}  // namespace dramlens
