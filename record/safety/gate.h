// The one lock that holds the program's driver calls back while dramlens uses the GPU, and the only way to what it
// guards.
#pragma once

#include <chrono>
#include <mutex>
#include <optional>
#include <utility>

#include "base/own_stack.h"
#include "record/safety/gate_progress.h"

namespace dramlens::record {

template <class Guarded>
class Gate {
 public:
  using Duration = std::chrono::milliseconds;
  // Several times the longest wait that a holder makes on purpose.
  static constexpr Duration usual_stall_limit = std::chrono::seconds(10);

  template <class... Arguments>
  Gate(GateProgress& progress, Duration stall_limit, Arguments&&... arguments)
      : m_progress(progress), m_stall_limit(stall_limit), m_guarded(std::forward<Arguments>(arguments)...) {}

  // Calls `action` with what is guarded, on a stack that is large enough. False, without the call, if the turn has
  // not come within `limit`, or once the gate has been abandoned.
  template <class Action>
  bool enter(Action&& action, std::optional<Duration> limit = std::nullopt) {
    std::unique_lock lock(m_mutex, std::try_to_lock);
    if (!lock) await_turn(lock, limit);
    if (!lock || m_progress.is_abandoned()) return false;
    m_progress.advance();
    if (has_little_stack()) {
      m_stack.run([&] { action(m_guarded); });
    } else {
      action(m_guarded);
    }
    return true;
  }

  bool is_abandoned() const { return m_progress.is_abandoned(); }

 private:
  void await_turn(std::unique_lock<std::timed_mutex>& lock, std::optional<Duration> limit) {
    uint64_t mark = m_progress.mark();
    // Counting short waits leaves out the time for which the whole process was stopped.
    for (Duration waited{}, stalled{}; !m_progress.is_abandoned() && (!limit || waited < *limit); waited += slice) {
      // ThreadSanitizer does not see a wait on the steady clock.
      if (lock.try_lock_until(std::chrono::system_clock::now() + slice)) return;
      const uint64_t last_mark = std::exchange(mark, m_progress.mark());
      stalled = mark == last_mark ? stalled + slice : Duration();
      if (stalled >= m_stall_limit) m_progress.abandon_if_still(mark);
    }
  }

  static constexpr Duration slice{10};

  GateProgress& m_progress;
  Duration m_stall_limit;
  std::timed_mutex m_mutex;
  OwnStack m_stack;
  Guarded m_guarded;
};

}  // namespace dramlens::record
