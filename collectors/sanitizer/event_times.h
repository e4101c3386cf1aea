// Times launches between two events, where CUPTI's activity records cannot be had. Their context must be current.
#pragma once

#include <deque>
#include <mutex>
#include <optional>

#include "collectors/cuda/cuda_handles.h"
#include "record/store/launch_times.h"

namespace dramlens::collectors {

class EventTimes {
 public:
  struct Pair {
    Event start{CU_EVENT_DEFAULT};
    Event end{CU_EVENT_DEFAULT};
    Id shape = 0;
    record::ActivityRecord record;
  };

  explicit EventTimes(record::LaunchTimes& times) : m_times(times) {}

  // Inside the gate. Nothing if too many are running.
  std::optional<Pair> lend();
  // On any thread, once both of its events have been recorded.
  void take_back(Pair pair);
  bool is_any_running();
  // Hands in the times of those that have ended, and returns their shapes and nanoseconds. It never waits.
  std::vector<std::pair<Id, int64_t>> collect();
  void context_was_destroyed();

 private:
  static constexpr size_t max_running = 8192;

  // Events give only differences. This one is reached at once, in an idle stream, and so at a known time.
  struct Anchor {
    Stream stream;
    Event event{CU_EVENT_DEFAULT};
    int64_t unix_ns = 0;
  };

  record::LaunchTimes& m_times;
  std::optional<Anchor> m_anchor;
  std::mutex m_mutex;
  std::deque<Pair> m_running;
  std::deque<Pair> m_spare;
};

}  // namespace dramlens::collectors
