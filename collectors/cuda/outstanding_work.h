// Whether everything that the program has given one context has ended, found without waiting. Any thread may call.
#pragma once

#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "collectors/cuda/cuda_handles.h"

namespace dramlens::collectors {

class OutstandingWork {
 public:
  // Around each call that enqueues something. Streams are never null: that is CU_STREAM_LEGACY or _PER_THREAD.
  void begin_call(CUstream stream);
  void end_call(CUstream stream);
  void stream_will_be_destroyed(CUstream stream);
  void context_was_destroyed();

  // Not during a capture. Throws if the context has failed.
  bool is_idle();

 private:
  std::mutex m_mutex;
  unsigned m_calls = 0;
  std::vector<CUstream> m_streams;
  // For streams that cannot be asked: destroyed ones, and those of other threads.
  std::vector<Event> m_last_of_destroyed;
  std::map<std::thread::id, Event> m_last_of_threads;
};

}  // namespace dramlens::collectors
