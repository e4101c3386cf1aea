#include "inject/session.h"

#include <fmt/format.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>

#include "base/broken_pipes_ignored.h"
#include "base/own_thread.h"
#include "base/text.h"
#include "collectors/cuda/device_facts.h"
#include "collectors/cuda/nvml.h"
#include "collectors/hooks/hooks.h"
#include "config/job/identity.h"

namespace dramlens::inject {
namespace {

using namespace std::chrono_literals;

constexpr const char* program_was_ending = "the program was ending";

std::atomic<Session*> this_session = nullptr;

}  // namespace

Session::Session(config::Settings chosen, const Process& process)
    : settings(std::move(chosen)),
      recorder(tell),
      times(recorder, shapes, process.start_unix_ns,
            [this](int ordinal, const Launch& work) {
              record::SampleShares* shares = ordinal >= 0 && ordinal < max_devices ? m_shares[ordinal].load() : nullptr;
              if (shares != nullptr) shares->add_work(work);
            }),
      selection(settings, record::Clock::now()),
      m_start_unix_ns(process.start_unix_ns),
      m_output(settings, process, recorder) {
  m_budget.limit_seconds = settings.study_budget_s;
}

void Session::start() noexcept {
  static std::atomic_flag has_started;
  if (has_started.test_and_set()) return;
  try {
    const OwnCalls own;
    config::Settings settings = config::settings_from_environment();
    Process process = config::identify_process();
    if (!settings.profiles_rank(process.rank)) return;
    process.mode = to_string(settings.mode);
    process.settings = settings.as_typed;
    process.profiled_ranks = settings.ranks;
    auto* session = new Session(std::move(settings), process);
    this_session = session;
    pthread_atfork(nullptr, nullptr, [] { this_session = nullptr; });
    session->connect();
    std::atexit(end_at_exit);
  } catch (const std::exception& error) {
    tell(fmt::format("{}. The program runs without profiling.", error.what()));
  }
}

void Session::connect() {
  program.threads.tools_may_start_threads();
  try {
    const OwnThreads own;
    collectors::install_hooks();
    m_activity.emplace([this](std::span<const record::ActivityRecord> records) {
      if (this_session != nullptr) times.consume(records);
    });
  } catch (const Problem& problem) {
    m_has_ended = true;
    recorder.notice(problem.id, problem.what());
    m_output.commit();
    return;
  }
  if (!settings.nvtx.empty() && environment_value("NVTX_INJECTION64_PATH").empty()) {
    recorder.notice("nvtx-unseen",
                    "NVTX ranges cannot be seen, so the NVTX filters find none. Set NVTX_INJECTION64_PATH to "
                    "libdramlens.so too, or use `dramlens run`.");
  }
  m_watchdog = start_own_thread([this] { watch(); });
}

Session* Session::active() {
  Session* session = this_session;
  return session != nullptr && !session->m_has_ended ? session : nullptr;
}

Session::DeviceState& Session::device_state(int ordinal) {
  const auto found = m_devices.find(ordinal);
  if (found != m_devices.end()) return found->second;
  Device device = collectors::describe_device(ordinal);
  if (profiles(device)) device.id = recorder.add_device(device);
  return m_devices.emplace(ordinal, DeviceState{device}).first->second;
}

std::shared_ptr<collectors::Context> Session::context(CUcontext handle) {
  if (handle == nullptr) return nullptr;
  if (const auto found = contexts.find(handle); found != contexts.end()) return found->second;
  const collectors::CurrentContext current(handle);
  CUdevice ordinal = 0;
  collectors::check(collectors::driver().cuCtxGetDevice(&ordinal));
  // Handlers run last to first. This one is later than the CUDA runtime's, so the context will still be there.
  if (m_devices.empty()) std::atexit(end_at_exit);
  // Pools and mappings serve every context on a GPU, and waiting replays know of the earlier ones only.
  settle();
  ++program.contexts[ordinal];
  const collectors::Services services{settings, program, recorder, times, *m_activity};
  return contexts[handle] =
             std::make_shared<collectors::Context>(services, cubins, handle, device_state(ordinal).device);
}

bool Session::profiles(const Device& device) const {
  return settings.devices.empty() || std::ranges::count(settings.devices, device.ordinal) > 0;
}

void Session::prepare(collectors::Context& context, bool is_profiled) {
  if (m_has_ended) return;
  // Tracing costs a launch 1 us, and switching it 130 us.
  m_unprofiled_in_a_row = is_profiled ? 0 : m_unprofiled_in_a_row + 1;
  if (is_profiled) m_activity->set_wanted(true);
  if (m_unprofiled_in_a_row == 256 && settings.mode != config::Mode::sample) m_activity->set_wanted(false);
  if (!is_profiled || context.is_instrumented()) return;
  DeviceState& state = device_state(context.device.ordinal);
  if (state.is_given_up || program.captures != 0) return;
  if (settings.mode == config::Mode::sample) return start_sampling(state);
  if (!m_has_lost_track) instrument(context);
}

void Session::instrument(collectors::Context& context) {
  context.instrument(m_budget);
  for (const auto& [handle, other] : contexts) {
    if (other.get() == &context || &other->device != &context.device) continue;
    other->direct([&gpu_of = *other](record::LaunchScheduler& scheduler) {
      gpu_of.gpu().look_for_others();
      scheduler.release();
    });
  }
}

void Session::start_sampling(DeviceState& state) {
  try {
    if (!state.sampling) {
      state.device.chip = collectors::chip_name(state.device.ordinal);
      recorder.set_chip(state.device.id, state.device.chip);
      state.sampling = std::make_unique<collectors::Sampling>(state.device, settings, recorder, m_start_unix_ns);
      m_shares.at(state.device.ordinal) = &state.sampling->shares();
      std::atexit(end_at_exit);
    }
    state.sampling->start();
  } catch (const Problem& problem) {
    state.is_given_up = true;
    recorder.notice(problem.id, problem.what());
  }
}

void Session::settle() {
  for (const auto& [handle, context] : contexts)
    context->direct([](record::LaunchScheduler& scheduler) { scheduler.settle(); });
}

// exit() destroys its thread's objects before it runs any handler, and so before CUPTI's own static objects go.
void Session::settle_when_thread_ends() {
  struct AtThreadEnd {
    ~AtThreadEnd() {
      Session* session = active();
      if (session == nullptr || OwnCalls::are_being_made) return;
      const bool is_main = syscall(SYS_gettid) == getpid();
      try {
        // This thread's CUDA state may be gone already.
        start_own_thread([session, is_main] {
          const std::lock_guard lock(session->gate);
          session->settle();
          if (is_main) session->program.add_hazard(program_was_ending);
        }).join();
      } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the watchdog or end() sees to the replays.
      }
    }
  };
  thread_local const AtThreadEnd guard;
}

void Session::leave_device(int ordinal) {
  for (const auto& [handle, context] : contexts) {
    if (context->device.ordinal == ordinal) context->remove_instruments();
  }
  const auto state = m_devices.find(ordinal);
  if (state != m_devices.end() && state->second.sampling) state->second.sampling->stop();
}

void Session::give_up_device(int ordinal, const std::string& notice_id, const std::string& text) {
  DeviceState& state = device_state(ordinal);
  if (!profiles(state.device)) return;
  leave_device(ordinal);
  state.is_given_up = true;
  recorder.notice(notice_id, text);
}

void Session::lose_track(const std::string& cause) noexcept {
  try {
    const std::lock_guard lock(gate);
    if (std::exchange(m_has_lost_track, true) || settings.mode == config::Mode::sample) return;
    recorder.notice("lost-track",
                    "launches are only timed from here on, because " + cause + " --mode sample may work.");
    for (const auto& [handle, context] : contexts) {
      context->direct([](record::LaunchScheduler& scheduler) { scheduler.forget_replays(); });
      context->remove_instruments();
    }
  } catch (...) {  // NOLINT(bugprone-empty-catch): nothing may leave a callback.
  }
}

void Session::watch() {
  for (uint64_t ticks = 1; !m_has_ended; ++ticks) {
    {
      std::unique_lock lock(m_watchdog_mutex);
      if (m_watchdog_wake.wait_for(lock, 25ms, [this] { return m_is_exiting; })) return;
    }
    if (selection.is_duration_over()) return end(config::Ending::duration_over);
    tick();
    if (!m_has_looked_for_users || ticks % 80 == 0) look_for_other_users();
    if (record::Clock::now() < m_next_commit) continue;
    m_next_commit = record::Clock::now() + 250ms;
    collect_times(false);
    show_study_progress();
    if (!m_output.commit()) end(config::Ending::duration_over);
  }
}

void Session::tick() {
  const std::unique_lock lock(gate, 10ms);
  if (!lock) return;
  for (const auto& [handle, context] : contexts) {
    context->direct([&context = *context](record::LaunchScheduler& scheduler) {
      context.gpu().look_for_others();
      scheduler.tick();
    });
  }
}

// NVML is slow, so it is asked outside the gate.
void Session::look_for_other_users() {
  std::vector<Device> devices;
  if (const std::unique_lock lock(gate, 10ms); lock) {
    for (const auto& [ordinal, state] : m_devices) {
      if (state.device.id != 0) devices.push_back(state.device);
    }
  }
  if (devices.empty()) return;
  if (!std::exchange(m_has_looked_for_users, true)) {
    m_output.set_versions(collectors::nvml_driver_version(), collectors::driver_cuda_version(),
                          collectors::cupti().version);
  }
  for (Device& device : devices) {
    if (!collectors::note_other_users(device)) continue;
    recorder.set_other_users(device);
    const std::unique_lock lock(gate, 10ms);
    if (lock) m_devices.at(device.ordinal).device.other_processes = device.other_processes;
  }
}

void Session::collect_times(bool is_last) {
  m_activity->flush(is_last);
  times.end_round(is_last);
  for (record::SampleShares* shares : m_shares) {
    if (shares != nullptr) shares->end_round(is_last);
  }
}

void Session::show_study_progress() {
  const size_t studies = recorder.studies();
  // Only while studies follow each other closely: the program's own output would run into the line.
  const bool is_long = studies > std::exchange(m_shown_studies, studies) && studies > 8;
  if (!settings.quiet) show_progress(is_long ? fmt::format("studying kernels, {} so far", studies) : "");
}

void Session::end(config::Ending ending) {
  if (m_activity && !m_is_ending.exchange(true)) {
    if (!m_has_looked_for_users) look_for_other_users();
    {
      const std::lock_guard lock(gate);
      for (const auto& [handle, context] : contexts) {
        if (ending == config::Ending::process_exit) {
          context->direct([](record::LaunchScheduler& scheduler) { scheduler.forget_replays(program_was_ending); });
        }
        context->await_last_work();
      }
      for (const auto& [ordinal, state] : m_devices) leave_device(ordinal);
      // No sooner: the last replays need the program's calls held back, and the hooks stop with this.
      m_has_ended = true;
    }
    collect_times(true);
    const std::lock_guard lock(gate);
    if (ending == config::Ending::duration_over) m_activity->set_wanted(false);
  }
  show_progress("");
  m_output.close(ending);
}

void Session::end_at_exit() {
  Session* session = this_session;
  // A signal handler that calls exit may have interrupted one of our callbacks.
  if (session == nullptr || OwnCalls::are_being_made) return;
  try {
    const OwnCalls own;
    const BrokenPipesIgnored quiet;
    {
      const std::lock_guard lock(session->m_watchdog_mutex);
      if (std::exchange(session->m_is_exiting, true)) return;
    }
    session->m_watchdog_wake.notify_all();
    if (session->m_watchdog.joinable()) session->m_watchdog.join();
    session->end(config::Ending::process_exit);
  } catch (const std::exception& error) {
    tell(error.what());
  }
}

}  // namespace dramlens::inject
