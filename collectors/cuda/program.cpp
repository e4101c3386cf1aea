#include "collectors/cuda/program.h"

#include <fmt/format.h>

#include <utility>

#include "collectors/cupti/cupti.h"

namespace dramlens::collectors {

using record::LaunchScheduler;

Program::Program(const config::Settings& settings, record::Store& store, ActivityTracing& activity,
                 record::GateProgress& gate, std::function<void()> renew_exit_handler)
    : settings(settings),
      store(store),
      state{record::MemoryMap(store.tensors)},
      selection(settings, record::Clock::now()),
      devices(settings, store),
      m_services{settings, state, store, activity, gate},
      m_renew_exit_handler(std::move(renew_exit_handler)) {
  m_budget.limit_seconds = settings.study_budget_s;
}

std::shared_ptr<Context> Program::context(CUcontext handle) {
  if (handle == nullptr) return nullptr;
  if (const auto found = contexts.find(handle); found != contexts.end()) return found->second;
  const CurrentContext current(handle);
  CUdevice ordinal = 0;
  check(driver().cuCtxGetDevice(&ordinal));
  // The CUDA runtime's handler is there by now, and destroys the context.
  if (devices.empty()) m_renew_exit_handler();
  // Pools and mappings serve every context on a GPU, and waiting replays know of the earlier ones only.
  settle();
  ++state.contexts[ordinal];
  auto made = std::make_shared<Context>(m_services, handle, devices.device(ordinal));
  if (settings.mode == config::Mode::instrument) {
    made->patcher = std::make_unique<LaunchPatcher>(m_services, patching, handle, made->device, made->outstanding);
  }
  return contexts[handle] = made;
}

void Program::for_each_patcher(const std::function<void(LaunchPatcher&)>& action) const {
  for (const auto& [handle, context] : contexts) {
    if (context->patcher) action(*context->patcher);
  }
}

bool Program::may_patch(const Context& context) {
  return !m_has_lost_track && !m_has_main_ended && !m_is_ending && !devices.is_given_up(context.device.ordinal);
}

Context* Program::known_context(CUcontext handle) const {
  const auto found = contexts.find(handle);
  return found != contexts.end() ? found->second.get() : nullptr;
}

void Program::prepare(Context& context, bool is_profiled) {
  note_cuda_version(store.cubins.cuda_version());
  if (m_is_ending || context.patcher) return;
  // Tracing costs a launch 1 us, and switching it 130 us.
  m_unprofiled_in_a_row = is_profiled ? 0 : m_unprofiled_in_a_row + 1;
  const bool samples = settings.mode == config::Mode::sample;
  if (is_profiled && !m_routine.is_known()) m_services.activity.set_wanted(true);
  if (m_unprofiled_in_a_row == 256 && !samples && !has_timed_graph) m_services.activity.set_wanted(false);
  if (!is_profiled || context.is_instrumented()) return;
  if (devices.is_given_up(context.device.ordinal) || state.is_off_limits()) return;
  if (samples && devices.start_sampling(context.device.ordinal)) m_renew_exit_handler();
  if (!samples && !m_has_lost_track && !m_has_main_ended) instrument(context);
}

std::optional<record::Routine::Foretold> Program::follow_routine(const record::Routine::Operation& operation) {
  // Filters need each launch's own ranges and scope.
  const bool has_filters = settings.kernel_name || !settings.nvtx.include.empty() || !settings.nvtx.exclude.empty();
  if (settings.mode != config::Mode::explain || settings.exact_times || has_filters) return std::nullopt;
  if (m_routine.is_known()) {
    const auto foretold = m_routine.foretell(operation);
    foretold ? store.scopes.rest() : store.scopes.wake();
    if (foretold) return foretold;
  }
  if (!m_routine.observe(operation)) return std::nullopt;
  bool is_busy = state.captures != 0;
  for (const auto& [handle, context] : contexts) {
    context->schedule([&](LaunchScheduler& scheduler) { is_busy |= scheduler.is_studying(); });
  }
  is_busy ? m_routine.look_later(record::Clock::now()) : m_routine.look_for_step(record::Clock::now());
  return std::nullopt;
}

void Program::break_routine() {
  m_routine.forget();
  store.scopes.wake();
}

void Program::instrument(Context& context) {
  context.instrument(m_budget);
  for (const auto& [handle, other] : contexts) {
    if (other.get() == &context || &other->device != &context.device) continue;
    other->schedule([&sibling = *other](LaunchScheduler& scheduler) {
      sibling.gpu().look_for_others();
      scheduler.release();
    });
  }
}

void Program::settle() {
  for_each_patcher([](LaunchPatcher& patcher) { patcher.land(true); });
  for (const auto& [handle, context] : contexts) context->schedule(std::mem_fn(&LaunchScheduler::settle));
}

void Program::forbid_replay(const std::string& reason) {
  settle();
  state.add_hazard(reason);
}

void Program::note_cuda_version(int version) {
  if (version <= m_cuda_version || settings.mode == config::Mode::instrument) return;
  m_cuda_version = version;
  const int usable = std::min(version, driver_version());
  if (usable <= cupti().cuda_version()) return;
  const std::string cuda = fmt::format("CUDA {}.{}", usable / 1000, usable % 1000 / 10);
  forbid_replay(fmt::format("the program may make calls of {}, which this CUPTI cannot show", cuda));
  store.recorder.notice("cupti-version",
                        fmt::format("the program and the driver have {}, and {} is older. Newer calls go unseen, so "
                                    "nothing is replayed. Set CUDA_HOME to a toolkit that is as new.",
                                    cuda, cupti().path));
}

void Program::make_room(uint64_t bytes, CUmemoryPool pool) {
  for_each_patcher([bytes](LaunchPatcher& patcher) { patcher.make_room(bytes); });
  for (const auto& [handle, context] : contexts) context->make_room(bytes, pool);
}

void Program::leave_device(int ordinal) {
  for (const auto& [handle, context] : contexts) {
    if (context->device.ordinal == ordinal && context->patcher) context->patcher->finish(true);
    if (context->device.ordinal == ordinal) context->remove_instruments_if_idle();
  }
  devices.stop_sampling(ordinal);
}

void Program::give_up_device(int ordinal, const std::string& notice_id, const std::string& text) {
  for (const auto& [handle, context] : contexts) {
    if (context->device.ordinal == ordinal) context->remove_instruments();
  }
  devices.give_up(ordinal, notice_id, text);
}

void Program::lose_track(const std::string& cause) {
  if (std::exchange(m_has_lost_track, true) || settings.mode == config::Mode::sample) return;
  store.recorder.notice("lost-track",
                        "launches are only timed from here on, because " + cause + " --mode sample may work.");
  for (const auto& [handle, context] : contexts) {
    context->schedule([](LaunchScheduler& scheduler) { scheduler.forget_replays(); });
    context->remove_instruments();
  }
}

void Program::tick() {
  for_each_patcher(std::mem_fn(&LaunchPatcher::tick));
  for (const auto& [handle, context] : contexts) {
    context->collect_stopwatches();
    context->schedule([&each = *context](LaunchScheduler& scheduler) {
      each.gpu().look_for_others();
      scheduler.tick();
    });
  }
}

void Program::begin_to_end() {
  if (std::exchange(m_is_ending, true) || selection.was_asked()) return;
  const std::string left_out = state.left_out.describe();
  if (!left_out.empty()) store.recorder.notice("nothing-matched", left_out);
}

bool Program::wind_down(bool waits) {
  begin_to_end();
  selection.close();
  bool has_left_all = true;
  for_each_patcher([&](LaunchPatcher& patcher) { has_left_all &= patcher.finish(waits); });
  for (const auto& [handle, context] : contexts) {
    if (waits) context->await_last_work();
    if (context->is_instrumented() && context->is_idle()) context->remove_instruments();
    has_left_all &= !context->is_instrumented() && (!devices.is_sampling() || context->is_idle());
  }
  if (has_left_all) devices.stop_all_sampling();
  return has_left_all;
}

void Program::main_thread_ends() {
  m_has_main_ended = true;
  for_each_patcher([](LaunchPatcher& patcher) { patcher.finish(true); });
  for (const auto& [handle, context] : contexts) {
    context->await_last_work();
    if (context->is_idle()) context->remove_instruments();
    context->schedule([](LaunchScheduler& scheduler) { scheduler.forget_replays(was_ending); });
  }
  state.add_hazard(was_ending);
}

void Program::end_with_process() {
  begin_to_end();
  for_each_patcher([](LaunchPatcher& patcher) {
    // exit() may have destroyed parts of the Sanitizer.
    patcher.keep_patched_module();
    patcher.finish(true);
  });
  for (const auto& [handle, context] : contexts) {
    context->schedule([](LaunchScheduler& scheduler) { scheduler.forget_replays(was_ending); });
    context->await_last_work();
  }
  for (const auto& [handle, context] : contexts) context->remove_instruments();
  devices.stop_all_sampling();
}

}  // namespace dramlens::collectors
