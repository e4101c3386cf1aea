// The true start and end of each kernel, copy and memset, from CUPTI's activity records.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "record/store/activity_record.h"

namespace dramlens::collectors {

// CUPTI has one set of activity callbacks, so a process has one of these at a time, and the first `consume` for good.
class ActivityTracing {
 public:
  // `consume` runs on a thread of CUPTI's, or inside flush. Throws a Problem.
  void start(std::function<void(std::span<const record::ActivityRecord>)> consume);

  // Tracing is on while it is wanted and nothing has paused it.
  void set_wanted(bool wanted);
  void pause();
  void resume();
  bool is_on() const { return m_on; }

  // Any thread may call this one. `all` also gives up on work that has not ended.
  static void flush(bool all);

 private:
  void update();

  bool m_wanted = true;
  int m_pauses = 0;
  bool m_on = false;
};

}  // namespace dramlens::collectors
