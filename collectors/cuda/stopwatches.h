// Times with events the launches whose activity records miss some of their work. Their context must be current.
#pragma once

#include <list>
#include <mutex>
#include <optional>

#include "collectors/cuda/cuda_handles.h"
#include "record/store/launch_times.h"

namespace dramlens::collectors {

class Stopwatches {
 public:
  struct Watch {
    // Events give only differences. This one is reached at once, in an idle stream, and so at a known time.
    Event anchor{CU_EVENT_DEFAULT};
    int64_t before_anchor_ns = 0;  // these are Unix times
    int64_t after_anchor_ns = 0;
    int64_t after_stop_ns = 0;
    Event start{CU_EVENT_DEFAULT};
    Event end{CU_EVENT_DEFAULT};
    record::LaunchTimes::Call call;
  };

  Stopwatches(record::LaunchTimes& times, int device_ordinal) : m_times(times), m_device(device_ordinal) {}

  // Just before the launch, inside the gate. Nothing if too many are running.
  std::optional<Watch> start(CUstream stream);
  // Just after it, on any thread.
  void stop(Watch watch, CUstream stream, const record::LaunchTimes::Call& call);
  bool is_any_running();
  // Hands in the times of those that have ended. It never waits.
  void collect();
  void context_was_destroyed();

 private:
  static constexpr size_t max_running = 4096;

  record::LaunchTimes& m_times;
  int m_device;
  std::optional<Stream> m_idle_stream;
  std::mutex m_mutex;
  std::list<Watch> m_running;
};

}  // namespace dramlens::collectors
