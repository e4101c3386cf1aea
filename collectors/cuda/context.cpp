#include "collectors/cuda/context.h"

namespace dramlens {

void Context::instrument(StudyBudget& budget) {
  m_instruments = std::make_unique<Instruments>(m_services, *this, budget);
}

void Context::make_room(uint64_t bytes) {
  if (program().captures != 0) return;
  direct([&](LaunchScheduler& scheduler) {
    if (!gpu().is_in_the_way_of(bytes)) return;
    scheduler.settle();
    if (gpu().is_in_the_way_of(bytes) && scheduler.release() && IdleWait(gpu()).insist()) gpu().free_scratch();
  });
}

void Context::await_last_work() {
  try {
    const CurrentContext current(handle);
    const auto deadline = Clock::now() + IdleWait::usual;
    while (program().captures == 0 && !outstanding.is_idle() && Clock::now() < deadline) std::this_thread::yield();
  } catch (const Problem&) {  // NOLINT(bugprone-empty-catch): nothing more will end in a context that has failed.
  }
}

void Context::remove_instruments() {
  try {
    direct([&](LaunchScheduler& scheduler) {
      scheduler.end();
      if (IdleWait(gpu()).insist()) m_instruments.reset();
    });
  } catch (const Problem&) {  // NOLINT(bugprone-empty-catch): the context has failed, and is the program's to report.
  }
  leak_instruments();
}

void Context::leak_instruments() {
  if (m_instruments) m_instruments->gpu.leave();
  [[maybe_unused]] const Instruments* never_destroyed = m_instruments.release();
}

void Context::was_destroyed() {
  leak_instruments();
  outstanding.context_was_destroyed();
}

}  // namespace dramlens
