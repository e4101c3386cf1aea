#include "record/study/idle_wait.h"

#include <algorithm>
#include <thread>

namespace dramlens::record {

using namespace std::chrono_literals;

bool IdleWait::wait_for(Clock::duration limit) {
  if (m_gpu.is_off_limits()) return false;
  const Clock::time_point start = Clock::now();
  while (!m_gpu.is_idle()) {
    const Clock::duration waited = Clock::now() - start;
    if (waited >= limit) return false;
    if (waited > 2ms) std::this_thread::sleep_for(50us);
  }
  return true;
}

bool IdleWait::wait_and_learn(Clock::duration limit) {
  if (m_gpu.is_off_limits()) return false;
  const Clock::time_point start = Clock::now();
  const bool idle = wait_for(limit);
  const Clock::time_point now = Clock::now();
  m_limit = std::clamp(2 * (now - start), m_base, 8 * m_base);
  if (!idle) m_resumes = now + 4 * limit;
  return idle;
}

bool IdleWait::wait() {
  return Clock::now() < m_resumes ? poll() : wait_and_learn(m_limit);
}

}  // namespace dramlens::record
