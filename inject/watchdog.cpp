#include "inject/watchdog.h"

#include <fmt/format.h>

#include "base/own_thread.h"
#include "collectors/cuda/device_facts.h"
#include "collectors/cuda/nvml.h"
#include "collectors/hooks/hooks.h"

namespace dramlens::inject {
namespace {

using namespace std::chrono_literals;
using collectors::Program;

constexpr auto tick = 25ms;
constexpr uint64_t ticks_between_looks = 2s / tick;
// The watchdog has other things to do than to wait at the gate.
constexpr auto short_wait = 10ms;
// For a kernel that is still running when --duration is over.
constexpr auto longest_last_kernel = 10s;

}  // namespace

Watchdog::Watchdog(const config::Settings& settings, collectors::ProgramGate& gate, record::Store& store,
                   ProfileOutput& output)
    : m_settings(settings),
      m_gate(gate),
      m_store(store),
      m_output(output),
      m_thread(start_own_thread([this] { watch(); })) {}

bool Watchdog::sleep() {
  std::unique_lock lock(m_mutex);
  return !m_wake.wait_for(lock, tick, [this] { return m_is_exiting; });
}

void Watchdog::watch() {
  auto end = record::Clock::time_point::max();
  m_gate.enter([&end](Program& program) { end = program.selection.end(); });
  for (uint64_t ticks = 1; sleep(); ++ticks) {
    if (record::Clock::now() >= end || m_gate.is_abandoned()) return wind_down();
    m_gate.enter(std::mem_fn(&Program::tick), short_wait);
    if (!m_has_looked_for_users || ticks % ticks_between_looks == 0) look_for_other_users();
    if (!commit()) return wind_down();
  }
}

bool Watchdog::commit() {
  if (record::Clock::now() < m_next_commit) return true;
  m_next_commit = record::Clock::now() + 250ms;
  collect_times(false);
  show_study_progress();
  return m_output.commit();
}

// The hooks stay until the GPU has been given back: the last replays need the program's calls held.
void Watchdog::wind_down() {
  if (!m_has_looked_for_users) look_for_other_users();
  const auto deadline = record::Clock::now() + longest_last_kernel;
  bool has_reported = false;
  for (uint64_t ticks = 0; !m_has_left_gpus && (ticks == 0 || sleep()); ++ticks) {
    // Holding the program back lets a full queue run empty.
    const bool waits = ticks % (2 * ticks_between_looks) == 0;
    if (!m_gate.enter([&](Program& program) { m_has_left_gpus = program.wind_down(waits); })) m_has_left_gpus = true;
    if (m_has_left_gpus) collectors::stop_hooks();
    if (has_reported || (!m_has_left_gpus && record::Clock::now() < deadline)) continue;
    has_reported = true;
    m_gate.enter([](Program& program) { program.devices.stop_all_sampling(); });
    notice_if_abandoned();
    collect_times(true);
    m_gate.enter(std::mem_fn(&Program::stop_timing));
    show_progress("");
    m_output.close(config::Ending::duration_over);
  }
}

void Watchdog::end_with_process() {
  {
    const std::lock_guard lock(m_mutex);
    m_is_exiting = true;
  }
  m_wake.notify_all();
  m_thread.join();
  if (m_has_left_gpus) return;
  if (!m_has_looked_for_users) look_for_other_users();
  m_gate.enter(std::mem_fn(&Program::end_with_process));
  collectors::stop_hooks();
  notice_if_abandoned();
  collect_times(true);
  show_progress("");
}

void Watchdog::notice_if_abandoned() {
  if (!m_gate.is_abandoned()) return;
  m_store.recorder.notice(
      "lost-track",
      "profiling ended early: dramlens was stuck in the driver, and let the program go on. That "
      "can happen when a library's constructor calls CUDA beside the first launch; --delay avoids it.");
}

void Watchdog::collect_times(bool is_last) {
  if (m_settings.mode != config::Mode::instrument) collectors::ActivityTracing::flush(is_last);
  m_store.end_round(is_last);
}

// NVML is slow, so it is asked outside the gate.
void Watchdog::look_for_other_users() {
  std::vector<Device> devices;
  m_gate.enter([&devices](Program& program) { devices = program.devices.profiled(); }, short_wait);
  if (devices.empty()) return;
  if (!std::exchange(m_has_looked_for_users, true)) {
    const bool uses_cupti = m_settings.mode != config::Mode::instrument;
    m_output.set_versions(collectors::nvml_driver_version(), collectors::driver_cuda_version(),
                          uses_cupti ? std::to_string(collectors::cupti().version) : "");
  }
  for (Device& device : devices) {
    if (!collectors::note_other_users(device)) continue;
    m_store.recorder.set_other_users(device);
    m_gate.enter(
        [&device](Program& program) {
          program.devices.device(device.ordinal).other_processes = device.other_processes;
        },
        short_wait);
  }
}

void Watchdog::show_study_progress() {
  if (m_settings.quiet) return;
  const auto [studies, replaying, end_ns] = m_store.recorder.progress();
  // Only while studies follow each other closely: the program's own output would run into the line.
  constexpr size_t few = 8;
  const bool are_new = studies > std::exchange(m_shown_studies, studies) && studies > few;
  if (replaying > few) {
    const int64_t seconds = std::max<int64_t>(end_ns - m_store.recorder.now_ns(), 0) / 1'000'000'000 + 1;
    return show_progress(fmt::format("replaying {} kernels; back at full speed in about {} s", replaying, seconds));
  }
  show_progress(
      are_new ? fmt::format("measuring new kernels, {} so far; full speed a few steps after the last", studies) : "");
}

}  // namespace dramlens::inject
