#include "collectors/cuda/context.h"

namespace dramlens::collectors {

void Context::instrument(record::StudyBudget& budget) {
  m_instruments = std::make_unique<Instruments>(m_services, *this, budget);
}

void Context::make_room(uint64_t bytes) {
  if (program().captures != 0) return;
  direct([&](record::LaunchScheduler& scheduler) {
    if (!gpu().is_in_the_way_of(bytes)) return;
    scheduler.settle();
    if (gpu().is_in_the_way_of(bytes) && scheduler.release() && record::IdleWait(gpu()).insist()) gpu().free_scratch();
  });
}

void Context::await_last_work() {
  try {
    const CurrentContext current(handle);
    const auto deadline = record::Clock::now() + record::IdleWait::usual;
    while (program().captures == 0 && !outstanding.is_idle() && record::Clock::now() < deadline)
      std::this_thread::yield();
  } catch (const Problem&) {  // NOLINT(bugprone-empty-catch): nothing more will end in a context that has failed.
  }
}

void Context::remove_instruments() {
  try {
    direct([&](record::LaunchScheduler& scheduler) {
      scheduler.end();
      if (record::IdleWait(gpu()).insist()) m_instruments.reset();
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

}  // namespace dramlens::collectors
