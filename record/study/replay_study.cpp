#include "record/study/replay_study.h"

#include <algorithm>
#include <utility>

#include "record/study/windows.h"

namespace dramlens::record {
namespace {

constexpr size_t max_windows = 48;
constexpr size_t max_windows_of_a_node = 6;
// Above this, noise no longer matters.
constexpr double large_traffic = 64e6;
// Above this, a kernel's code is a small part of what it reads.
constexpr double fair_traffic = 4e6;
constexpr double short_kernel_seconds = 1e-3;

}  // namespace

ReplayStudy::ReplayStudy(Gpu& gpu, Passes& passes, Recorder& recorder, const std::vector<Step>& steps, Snapshot before,
                         RealLaunch real, Effort effort)
    : m_gpu(gpu),
      m_passes(passes),
      m_recorder(recorder),
      m_steps(steps),
      m_before(before),
      m_real(real),
      m_effort(effort),
      m_targets(steps.size()) {
  for (size_t i = 0; i < steps.size() && effort != Effort::lean; ++i) {
    m_targets[i].windows = steps.size() == 1
                               ? plan_windows(steps[i].buffers, gpu.device(), std::nullopt, max_windows)
                               : plan_windows(steps[i].buffers, gpu.device(), real.traffic, max_windows_of_a_node);
  }
  m_counts_misses_in_windows =
      effort != Effort::brisk || steps.size() > 1 || !misses_every_read(real.read(), real.dram_read, 0.01);
  plan_all();
}

void ReplayStudy::plan(size_t pass, Role role, size_t repeats, size_t window) {
  for (size_t first = 0; first < m_steps.size(); first += steps_in_a_trial) {
    m_trials[pass].insert(m_trials[pass].end(), repeats, {role, first, window});
  }
}

size_t ReplayStudy::repeats_in(size_t pass) const {
  if (m_effort == Effort::lean || m_passes.patches_kernels(pass) || m_passes.is_part_of_group(pass)) return 1;
  // What the SMs do has no noise.
  if (m_passes.counts_only_in_sms(pass)) return 1;
  if (m_steps.size() > 1) return pass == 0 ? 3 : 1;
  const bool is_small = m_real.traffic < small_traffic;
  const bool is_short = m_real.seconds < short_kernel_seconds;
  const bool can_afford_more = m_effort == Effort::thorough && is_short;
  if (pass == 0) return can_afford_more ? 21 : is_small ? 9 : m_real.traffic < large_traffic ? 5 : 3;
  // Which L2 partition misses first varies, and the two counters that cancel that out cannot share a pass.
  const bool reads_again = m_real.read() > 2 * m_real.dram_read;
  const bool steadies_misses = !is_small && (can_afford_more || (reads_again && is_short && m_effort != Effort::brisk));
  if (m_passes.counts_misses(pass) && steadies_misses) return 15;
  if (m_effort == Effort::brisk && m_real.traffic >= fair_traffic) return 1;
  if (m_effort == Effort::usual && m_real.traffic >= large_traffic) return 1;
  if (m_passes.counts_misses(pass)) return 3;
  // A kernel's first run in a pass finds the instruction caches cold.
  return m_effort == Effort::thorough ? 3 : 2;
}

size_t ReplayStudy::most_windows() const {
  size_t windows = 0;
  for (const Target& target : m_targets) windows = std::max(windows, target.windows.size());
  return windows;
}

void ReplayStudy::plan_all() {
  m_trials.assign(m_passes.count(), {});
  const bool is_kernel = m_steps.size() == 1;
  plan(0, Role::cold, repeats_in(0));
  if (is_kernel && m_effort != Effort::lean)
    plan(0, Role::warm, m_effort != Effort::thorough && m_real.traffic >= large_traffic ? 1 : 3);
  if (is_kernel && m_steps[0].has_own_window && !m_targets[0].windows.empty()) {
    plan(0, Role::persisted, 1);
    // A tag displaces the program's window, so this shows the kernel without it.
    plan(0, Role::tagged, 1);
  }

  const size_t windows = most_windows();
  for (size_t pass = 1; pass < m_passes.count(); ++pass) {
    plan(pass, Role::cold, repeats_in(pass));
    for (size_t window = 0; window < windows && m_passes.counts_windows(pass); ++window) {
      plan(pass, Role::tagged, 1, window);
    }
  }
}

double ReplayStudy::estimated_seconds() const {
  constexpr double slowdown_when_patched = 20;
  constexpr double seconds_a_range = 200e-6;
  constexpr double bytes_a_second = 2e12;
  const double restoring = 3 * m_real.dirtied() / bytes_a_second;
  double seconds = static_cast<double>(m_before.history->awake_bytes()) / bytes_a_second;
  for (size_t pass = 0; pass < m_trials.size(); ++pass) {
    const double running = m_real.seconds * (m_passes.patches_kernels(pass) ? slowdown_when_patched : 1);
    const double ranges = seconds_a_range * static_cast<double>(std::min(m_steps.size(), steps_in_a_trial));
    seconds += static_cast<double>(m_trials[pass].size()) * (restoring + running + ranges);
  }
  return seconds;
}

void ReplayStudy::begin() {
  for (size_t i = 0; i < m_steps.size(); ++i) {
    if (m_steps[i].shape == 0 && m_before.history != nullptr) continue;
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
  if (m_before.history == nullptr) return;
  learn_changes();
  plan_all();
}

void ReplayStudy::run_steps() const {
  for (const Step& step : m_steps) step.run(nullptr);
}

void ReplayStudy::learn_changes() {
  m_before.history->go_to(m_before.moment);
  // The range of a kernel's first launch also holds what the host did in that call, which can be milliseconds.
  m_real.seconds = std::min(m_real.seconds, m_gpu.seconds_of([this] { run_steps(); }));
  const std::vector<MemoryCopy> segments = m_before.history->changed_segments();
  const std::vector<MemoryCopy> regions = m_before.history->whole_regions(segments);
  m_changed_segments = CopyList(m_gpu, segments);
  m_changed_regions = CopyList(m_gpu, regions);
  if (m_steps.size() == 1 && m_targets[0].observation != 0) {
    m_recorder.set_changed_bytes(m_targets[0].observation, static_cast<double>(m_changed_segments.differing_bytes()));
  }
  m_changed_segments.run();
  // In a pool, most of a region belongs to other tensors.
  if (bytes_in(regions) <= 2 * bytes_in(segments) + m_gpu.device().l2_bytes) return;
  run_steps();
  m_changed_segments.run();
  m_changes_same_segments = m_changed_regions.differing_bytes() == 0;
  if (!m_changes_same_segments) m_changed_regions.run();
}

size_t ReplayStudy::end_step(const Trial& trial) const {
  return std::min(m_steps.size(), trial.first_step + steps_in_a_trial);
}

bool ReplayStudy::needs_fresh_floor() const {
  return m_real.dirtied() < small_traffic;
}

bool ReplayStudy::is_measured(const Trial& trial, size_t step, size_t pass) const {
  const Target& target = m_targets[step];
  if (step < trial.first_step || target.observation == 0) return false;
  if (trial.role == Role::prewarmed) return trial.offset < prewarmed_reach(target, trial.window);
  if (trial.role != Role::tagged) return true;
  if (trial.window >= target.windows.size() || target.windows[trial.window].bytes == 0) return false;
  return pass == 0 || m_passes.counts_requests_in_windows(pass) ||
         (m_counts_misses_in_windows && !m_learnt->unread_windows.contains(target.windows[trial.window].id));
}

size_t ReplayStudy::ranges_of(const Trial& trial, size_t pass) const {
  size_t steps = 0;
  for (size_t i = trial.first_step; i < end_step(trial); ++i) steps += is_measured(trial, i, pass) ? 1 : 0;
  return (pass == 0 ? 2 : 1) * steps;
}

size_t ReplayStudy::ranges_wanted(size_t pass) {
  std::erase_if(m_trials[pass], [&](const Trial& trial) { return ranges_of(trial, pass) == 0; });
  size_t ranges = pass == 0 && is_prewarming_due() ? 1 : 0;
  for (const Trial& trial : m_trials[pass]) ranges += ranges_of(trial, pass);
  return ranges;
}

void ReplayStudy::run_trials(ReplayStudy* calibration) {
  const size_t pass = m_passes.current();
  std::deque<Trial>& trials = m_trials[pass];
  const auto fits = [&] { return !trials.empty() && ranges_of(trials.front(), pass) <= m_passes.room(); };
  const bool plans = pass == 0 && is_prewarming_due();
  if (!fits() && !plans) return;
  if (m_before.history != nullptr) m_before.history->go_to(m_before.moment);
  if (plans) plan_prewarming();
  while (fits()) {
    const Trial trial = trials.front();
    trials.pop_front();
    run(trial);
    const bool needs_floor = pass == 0 && trial.role == Role::cold && needs_fresh_floor();
    if (needs_floor && calibration != nullptr && calibration != this) calibration->run_next_drained_trial();
    (m_changes_same_segments && fits() ? m_changed_segments : m_changed_regions).run();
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
    is_measured(trial, i, m_passes.current()) ? measure(trial, m_steps[i], m_targets[i]) : m_steps[i].run(nullptr);
  }
}

void ReplayStudy::set_up_cache(const Trial& trial, const Step& step, const Window* window) {
  m_gpu.unpin();
  if (trial.role == Role::warm || trial.role == Role::persisted) {
    step.run(nullptr);
    // Comparing whole allocations would push the kernel's inputs out of L2.
    (trial.role == Role::warm ? m_changed_segments : m_changed_regions).run();
  }
  if (trial.role != Role::warm) m_gpu.sweep();
  if (trial.role == Role::prewarmed) prewarm(*window, trial.offset);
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
  return [&recorder = m_recorder, learnt = m_learnt, observation, role, window](const Reading& reading) {
    recorder.measure(observation, role, window, reading);
    if (role == Role::cold && reading.bytes(counter::tma_loads) > 0) learnt->tma_users.insert(observation);
    const std::optional<double> read = role == Role::tagged ? reading.bytes(counter::tagged_reads) : std::nullopt;
    if (read == 0) learnt->unread_windows.insert(window);
    if (read) learnt->tagged = learnt->tagged.value_or(0) + *read + reading.bytes(counter::tagged_writes).value_or(0);
  };
}

}  // namespace dramlens::record
