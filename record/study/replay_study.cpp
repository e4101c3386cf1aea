#include "record/study/replay_study.h"

#include <algorithm>
#include <utility>

#include "record/study/windows.h"

namespace dramlens::record {
namespace {

constexpr size_t steps_in_a_trial = 16;
constexpr size_t max_windows = 48;
constexpr size_t max_windows_of_a_node = 6;
constexpr uint64_t max_prewarmed_parts = 8;
// Above this, noise no longer matters.
constexpr double large_traffic = 64e6;
constexpr double short_kernel_seconds = 1e-3;

// As much as L2 keeps for certain, beside a running kernel and with a copy in each partition.
uint64_t prewarmed_bytes(const Device& device) {
  return device.l2_bytes / 4 / 4096 * 4096;
}

}  // namespace

ReplayStudy::ReplayStudy(Gpu& gpu, Passes& passes, Recorder& recorder, const std::vector<Step>& steps,
                         const Snapshot* before, RealLaunch real, Effort effort)
    : m_gpu(gpu),
      m_passes(passes),
      m_recorder(recorder),
      m_steps(steps),
      m_before(before),
      m_real(real),
      m_targets(steps.size()),
      m_trials(passes.count()) {
  for (size_t i = 0; i < steps.size() && effort != Effort::lean; ++i) {
    m_targets[i].windows = plan_windows(steps[i].buffers, gpu.device(), real.traffic,
                                        steps.size() == 1 ? max_windows : max_windows_of_a_node);
  }
  plan_all(effort);
}

void ReplayStudy::plan(size_t pass, Role role, size_t repeats, size_t window) {
  for (size_t first = 0; first < m_steps.size(); first += steps_in_a_trial) {
    m_trials[pass].insert(m_trials[pass].end(), repeats, {role, first, window});
  }
}

size_t ReplayStudy::repeats_in(size_t pass, Effort effort) const {
  if (effort == Effort::lean || m_passes.patches_kernels(pass) || m_passes.is_part_of_group(pass)) return 1;
  if (m_steps.size() > 1) return pass == 0 ? 3 : 1;
  const bool is_small = m_real.traffic < small_traffic;
  const bool can_afford_more = effort == Effort::thorough && m_real.seconds < short_kernel_seconds;
  if (pass == 0) return can_afford_more ? 21 : is_small ? 9 : m_real.traffic < large_traffic ? 5 : 3;
  // Which L2 partition misses first varies, and the two counters that cancel that out cannot share a pass.
  if (m_passes.counts_misses(pass)) return can_afford_more && !is_small ? 15 : 3;
  // A kernel's first run in a pass finds the instruction caches cold.
  return effort == Effort::thorough ? 3 : 2;
}

void ReplayStudy::plan_all(Effort effort) {
  const bool is_kernel = m_steps.size() == 1;
  plan(0, Role::cold, repeats_in(0, effort));
  if (is_kernel && effort != Effort::lean) plan(0, Role::warm, 3);
  if (is_kernel && m_steps[0].has_own_window && !m_targets[0].windows.empty()) {
    plan(0, Role::persisted, 1);
    // A tag displaces the program's window, so this shows the kernel without it.
    plan(0, Role::tagged, 1);
  }

  size_t windows = 0;
  for (const Target& target : m_targets) windows = std::max(windows, target.windows.size());
  for (size_t pass = 1; pass < m_passes.count(); ++pass) {
    plan(pass, Role::cold, repeats_in(pass, effort));
    for (size_t window = 0; window < windows && m_passes.counts_windows(pass); ++window) {
      plan(pass, Role::tagged, 1, window);
    }
  }
}

double ReplayStudy::estimated_seconds() const {
  constexpr double slowdown_when_patched = 20;
  constexpr double seconds_a_range = 200e-6;
  constexpr double compared_bytes_a_second = 1e12;
  const double restoring = static_cast<double>(m_before->bytes()) / compared_bytes_a_second;
  double seconds = m_real.seconds + 2 * restoring;
  for (size_t pass = 0; pass < m_trials.size(); ++pass) {
    const double running = m_real.seconds * (m_passes.patches_kernels(pass) ? slowdown_when_patched : 1);
    const double ranges = seconds_a_range * static_cast<double>(std::min(m_steps.size(), steps_in_a_trial));
    seconds += restoring + static_cast<double>(m_trials[pass].size()) * (running + ranges);
  }
  return seconds;
}

void ReplayStudy::begin() {
  for (size_t i = 0; i < m_steps.size(); ++i) {
    if (m_steps[i].shape == 0 && m_before != nullptr) continue;
    m_targets[i].observation =
        m_recorder.add_observation({.device = m_gpu.device().id,
                                    .shape = m_steps[i].shape,
                                    .method = Method::replay,
                                    .reason = "it can be run again from a snapshot of device memory"});
    for (Window& window : m_targets[i].windows) {
      window.observation = m_targets[i].observation;
      window.id = m_recorder.add_window(window);
    }
  }
  if (m_before == nullptr) return;
  m_before->restore();
  for (const Step& step : m_steps) step.run(nullptr);
  m_changes = m_before->changes();
  if (m_steps.size() == 1 && m_targets[0].observation != 0) {
    m_recorder.set_changed_bytes(m_targets[0].observation, static_cast<double>(m_changes.bytes));
  }
}

// TMA ignores windows. What a buffer contributes shows instead in the reads that go away when it is in L2 already,
// and in the sectors that change.
void ReplayStudy::plan_prewarming() {
  m_before->restore();
  m_steps[0].run(nullptr);
  const uint64_t part = prewarmed_bytes(m_gpu.device());
  for (size_t index = 0; index < m_targets[0].windows.size(); ++index) {
    const Window& window = m_targets[0].windows[index];
    const uint64_t changed = m_before->changed_bytes({window.address, window.bytes});
    m_recorder.set_window_changed_bytes(window.id, static_cast<double>(changed));
    const uint64_t reach =
        std::min({window.bytes, max_prewarmed_parts * part, static_cast<uint64_t>(m_real.dram_read)});
    for (uint64_t offset = 0; offset < reach; offset += part)
      m_trials[0].push_back({Role::prewarmed, 0, index, offset});
  }
}

size_t ReplayStudy::end_step(const Trial& trial) const {
  return std::min(m_steps.size(), trial.first_step + steps_in_a_trial);
}

bool ReplayStudy::needs_fresh_floor() const {
  return m_real.dirtied() < small_traffic;
}

void ReplayStudy::run_trials(ReplayStudy* calibration) {
  const size_t pass = m_passes.current();
  if (pass == 0 && m_steps.size() == 1 && m_before != nullptr && std::exchange(*m_uses_tma, false)) plan_prewarming();
  std::deque<Trial>& trials = m_trials[pass];
  for (bool is_first = true; !trials.empty(); is_first = false, trials.pop_front()) {
    if (m_passes.room() < (pass == 0 ? 2 : 1) * (end_step(trials.front()) - trials.front().first_step)) return;
    if (is_first && m_before != nullptr) {
      m_before->restore();
    } else {
      m_changes.allocations.run();
    }
    run(trials.front());
    const bool needs_floor = pass == 0 && trials.front().role == Role::cold && needs_fresh_floor();
    if (needs_floor && calibration != nullptr && calibration != this) calibration->run_next_drained_trial();
  }
}

void ReplayStudy::run_next_drained_trial() {
  std::deque<Trial>& trials = m_trials[0];
  if (trials.empty() || trials.front().role != Role::cold || m_passes.room() < 2) return;
  run(trials.front());
  trials.pop_front();
}

void ReplayStudy::run(const Trial& trial) {
  for (size_t i = 0; i < end_step(trial); ++i) {
    const Target& target = m_targets[i];
    const bool lacks_window = trial.role == Role::tagged &&
                              (trial.window >= target.windows.size() || target.windows[trial.window].bytes == 0);
    if (i < trial.first_step || target.observation == 0 || lacks_window) {
      m_steps[i].run(nullptr);
    } else {
      measure(trial, m_steps[i], target);
    }
  }
}

void ReplayStudy::set_up_cache(const Trial& trial, const Step& step, const Window* window) {
  m_gpu.unpin();
  if (trial.role == Role::warm || trial.role == Role::persisted) {
    step.run(nullptr);
    // Comparing whole allocations would push the kernel's inputs out of L2.
    (trial.role == Role::warm ? m_changes.segments : m_changes.allocations).run();
  }
  if (trial.role != Role::warm) m_gpu.sweep();
  if (trial.role != Role::prewarmed) return;

  // A window is rounded to pages, and so may reach past its allocation.
  const uint64_t first = window->address + trial.offset;
  const uint64_t last = std::min(first + prewarmed_bytes(m_gpu.device()), window->address + window->bytes);
  for (const AddressRange& region : m_before->regions()) {
    const uint64_t start = std::max(first, region.address);
    if (start < std::min(last, region.end())) m_gpu.read_into_l2({start, std::min(last, region.end()) - start});
  }
}

void ReplayStudy::measure(const Trial& trial, const Step& step, const Target& target) {
  const bool has_window = trial.role == Role::tagged || trial.role == Role::prewarmed;
  const Window* window = has_window ? &target.windows[trial.window] : nullptr;
  const AddressRange tagged = has_window ? AddressRange{window->address, window->bytes} : AddressRange{};
  set_up_cache(trial, step, window);
  m_passes.push();
  step.run(trial.role == Role::tagged ? &tagged : nullptr);
  const bool is_drained = trial.role == Role::cold && m_passes.current() == 0;
  // L2 goes on writing back after such a kernel, and what it writes between two ranges is counted in neither.
  const bool writes_much = m_real.dirtied() > static_cast<double>(m_gpu.device().l2_bytes) / 8;
  if (is_drained && writes_much) m_gpu.finish();
  m_passes.pop(reader(target.observation, trial.role, has_window ? window->id : 0));
  if (!is_drained) return;

  m_passes.push();
  m_gpu.unpin();
  m_gpu.sweep();
  // One sweep can leave 2% of partly written sectors behind. A second writes 1.5 KB that the calibration lacks.
  if (writes_much && m_steps.size() == 1) m_gpu.sweep();
  m_passes.pop(reader(target.observation, Role::drain, 0));
}

Passes::Reader ReplayStudy::reader(Id observation, Role role, Id window) {
  return [&recorder = m_recorder, uses_tma = m_uses_tma, observation, role, window](const Reading& reading) {
    recorder.measure(observation, role, window, reading);
    *uses_tma |= role == Role::cold && reading.bytes(counter::tma_loads).value_or(0) > 0;
  };
}

}  // namespace dramlens::record
