#include "collectors/cuda/context.h"

#include "base/never_destroy.h"

namespace dramlens::collectors {
namespace {

uint64_t unused_bytes_in(CUmemoryPool pool) {
  cuuint64_t reserved = 0;
  cuuint64_t used = 0;
  const bool is_known =
      driver().cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &reserved) == CUDA_SUCCESS &&
      driver().cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &used) == CUDA_SUCCESS;
  return is_known ? reserved - std::min(reserved, used) : 0;
}

}  // namespace

void Context::instrument(record::StudyBudget& budget) {
  m_instruments = std::make_unique<Instruments>(m_services, *this, budget);
}

void Context::make_room(uint64_t bytes, CUmemoryPool pool) {
  if (program().is_off_limits()) return;
  schedule([&](record::LaunchScheduler& scheduler) {
    scheduler.end_count();
    if (!gpu().is_in_the_way_of(bytes)) return;
    if (pool != nullptr) bytes -= std::min(bytes, unused_bytes_in(pool));
    if (bytes == 0 || !gpu().is_in_the_way_of(bytes)) return;
    scheduler.settle();
    if (gpu().is_in_the_way_of(bytes) && scheduler.release() && record::IdleWait(gpu()).insist()) gpu().free_scratch();
  });
}

bool Context::is_idle() {
  try {
    const CurrentContext current(handle);
    return !program().is_off_limits() && outstanding.is_idle();
  } catch (const Problem& problem) {
    if (problem.id == "program-fault" && device.id != 0) m_services.store.recorder.notice(problem.id, problem.what());
    return true;
  }
}

void Context::await_last_work() {
  const auto deadline = record::Clock::now() + record::IdleWait::usual;
  while (!program().is_off_limits() && !is_idle() && record::Clock::now() < deadline) std::this_thread::yield();
  collect_stopwatches();
}

void Context::collect_stopwatches() {
  if (program().is_off_limits() || !stopwatches.is_any_running()) return;
  const CurrentContext current(handle);
  stopwatches.collect();
}

void Context::remove_instruments() {
  try {
    schedule([&](record::LaunchScheduler& scheduler) {
      scheduler.end();
      if (record::IdleWait(gpu()).insist()) m_instruments.reset();
    });
  } catch (const Problem&) {  // NOLINT(bugprone-empty-catch): the context has failed, and is the program's to report.
  }
  leak_instruments();
}

void Context::remove_instruments_if_idle() {
  if (m_instruments || stopwatches.is_any_running()) await_last_work();
  const bool has_ended = is_idle();  // which also tells a fault in its last work
  if (!m_instruments) return;
  if (has_ended) return remove_instruments();
  m_instruments->scheduler.forget_replays("a context was destroyed while other work was still running");
}

void Context::leak_instruments() {
  if (m_instruments) m_instruments->gpu.leave();
  never_destroy(std::move(m_instruments));
}

void Context::was_destroyed() {
  if (m_instruments) m_instruments->scheduler.abandon();
  leak_instruments();
  if (patcher) patcher->context_was_destroyed();
  outstanding.context_was_destroyed();
  stopwatches.context_was_destroyed();
}

}  // namespace dramlens::collectors
