// GCC 12's ThreadSanitizer does not see pthread_mutex_clocklock, which std::timed_mutex calls, and so reports races on
// all that such a lock guards. Libraries find this definition first, and it takes the lock by a call that is seen.
#ifdef __SANITIZE_THREAD__
#include <pthread.h>

#include <cstdint>
#include <ctime>

namespace {

constexpr int64_t ns_in_a_second = 1'000'000'000;

int64_t in_ns(const timespec& time) {
  return time.tv_sec * ns_in_a_second + time.tv_nsec;
}

int64_t clock_ns(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return in_ns(now);
}

}  // namespace

extern "C" [[gnu::visibility("default")]] int pthread_mutex_clocklock(pthread_mutex_t* mutex, clockid_t clock,
                                                                      const timespec* deadline) noexcept {
  const int64_t wall_ns = in_ns(*deadline) - clock_ns(clock) + clock_ns(CLOCK_REALTIME);
  const timespec on_wall_clock{wall_ns / ns_in_a_second, wall_ns % ns_in_a_second};
  return pthread_mutex_timedlock(mutex, &on_wall_clock);
}
#endif
