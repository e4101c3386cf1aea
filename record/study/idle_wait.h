// Bounded waits for the program's work, which may itself be waiting for the call that we are holding back.
#pragma once

#include "record/study/passes.h"

namespace dramlens::record {

class IdleWait {
 public:
  static constexpr Clock::duration usual = std::chrono::milliseconds(250);

  explicit IdleWait(Gpu& gpu, Clock::duration base = usual) : m_gpu(gpu), m_base(base), m_limit(base) {}

  // Each returns whether the GPU is idle and may be used.
  bool poll() { return wait_for({}); }
  bool wait_briefly() { return wait_for(m_base / 128); }
  // After a wait in vain, these only poll for four times as long; then they wait twice as long.
  bool wait();
  // For what is worth one wait in any case.
  bool insist() { return wait_and_learn(m_base); }

  bool has_waited_in_vain() const { return m_resumes != Clock::time_point(); }

 private:
  bool wait_for(Clock::duration limit);
  bool wait_and_learn(Clock::duration limit);

  Gpu& m_gpu;
  Clock::duration m_base;
  Clock::duration m_limit;
  Clock::time_point m_resumes;
};

}  // namespace dramlens::record
