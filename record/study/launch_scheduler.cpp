#include "record/study/launch_scheduler.h"

#include <utility>

#include "base/problem.h"
#include "record/study/calibration.h"

namespace dramlens::record {
namespace {

using namespace std::chrono_literals;

// In `explain`, counting may cost this much at first, and then this share of the run.
constexpr double first_counting_seconds = 2;
constexpr double counting_share = 0.03;
constexpr double seconds_a_range = 70e-6;

// After so many launches of one shape in a row, several share a range. Their mean stays exact.
constexpr uint64_t long_streak = 256;
constexpr uint64_t streak_launches_in_a_range = 16;

constexpr const char* still_running = "it was still running after a bounded wait, so it may depend on other work";

}  // namespace

LaunchScheduler::LaunchScheduler(Gpu& gpu, Recorder& recorder, const config::Settings& settings, StudyBudget& budget,
                                 Clock::duration longest_idle_wait)
    : m_gpu(gpu),
      m_recorder(recorder),
      m_settings(settings),
      m_budget(budget),
      m_idle_wait(gpu, longest_idle_wait),
      m_live(recorder, gpu.device()),
      m_passes(gpu),
      m_in_place(gpu.device(), m_passes, recorder),
      m_replays(gpu, m_passes, recorder, budget,
                [this](Id shape, const std::string& reason) { m_in_place.go_on(shape, reason); }) {}

template <class Action>
void LaunchScheduler::guarded(Action&& action) {
  if (m_stopped) return;
  try {
    action();
  } catch (const Problem& problem) {
    stop_counting(problem.id, problem.what());
  } catch (const std::exception& error) {
    stop_counting("internal-error", std::string("counting stopped: ") + error.what() + ".");
  }
}

void LaunchScheduler::stop_counting(const std::string& notice_id, const std::string& text) {
  m_stopped = true;
  m_recorder.notice(notice_id, text);
  m_replays.refuse_all("counting stopped before it could be replayed");
  try {
    if (m_idle_wait.poll()) release_idle();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the first failure has been told.
  }
  m_passes.abandon();
  m_replays.abandon();
}

bool LaunchScheduler::may_count() const {
  if (m_gpu.is_shared()) return false;
  if (m_settings.mode == config::Mode::live || m_passes.is_at(0, 1)) return true;
  const std::chrono::duration<double> elapsed = Clock::now() - m_start;
  return m_counting.seconds < first_counting_seconds + counting_share * elapsed.count();
}

// Padding and seeds make new shapes at any time in a run, and coming round to the first pass for each takes 0.25 s.
bool LaunchScheduler::waits_for_burst(const Work& work) const {
  return m_replays.keeps_repeating(work.family) && !m_gpu.is_shared();
}

LaunchScheduler::Use LaunchScheduler::use_for(const Work& work) {
  const bool is_shared = m_gpu.is_shared();
  if (is_shared && m_passes.is_open()) return Use::release;
  if (work.shape != 0 && m_settings.mode == config::Mode::cold && !is_shared) return Use::cold;
  if (m_settings.mode == config::Mode::live) return work.shape != 0 && may_count() ? Use::count : Use::none;

  m_in_place.set_brief(is_shared);
  if (m_idle_wait.has_waited_in_vain()) m_in_place.avoid_patching();
  const bool has_budget = m_budget.remaining() > 0;
  if (!has_budget) m_in_place.end_all();
  if (work.can_be_studied && !m_in_place.has(work.shape)) {
    if (has_budget && (!waits_for_burst(work) || may_count())) return Use::first_trial;
    m_recorder.set_unstudied_reason(
        work.shape, has_budget ? "other arguments changed nothing, and these came between bursts of counting"
                               : "the study budget was spent; --study-budget raises it");
  }
  const size_t pass = m_in_place.choose_pass(work.shape);
  if (m_in_place.wants(work.shape, pass)) return Use::further_trial;
  if (pass == 0 && work.shape != 0 && may_count()) return Use::count;
  // A full first pass ends a burst. Any other ends when no study needs it.
  const bool is_over = m_passes.current() == 0 ? m_passes.room() == 0 : pass != m_passes.current();
  return m_passes.is_running() && is_over ? Use::end_pass : Use::none;
}

bool LaunchScheduler::extends_streak(const Work& work) {
  m_streak = work.shape == std::exchange(m_streak_shape, work.shape) ? m_streak + 1 : 0;
  if (m_streak < long_streak || !m_range || m_range->is_flushed || m_range->is_joined) return false;
  if (m_range->shape != work.shape || m_range->stream != work.stream) return false;
  uint64_t& launches = m_range->members[work.shape];
  if (launches == streak_launches_in_a_range) return false;
  ++launches;
  return true;
}

LaunchScheduler::Ticket LaunchScheduler::before(Work& work) {
  Ticket ticket;
  guarded([&] {
    if (work.can_be_studied) m_in_place.note_launch(work.shape);
    if (extends_streak(work)) {
      ticket.range = m_range->number;
      return;
    }
    if (work.shape != 0) m_last_work = Clock::now();
    // The loop has come round, so no further kernels are likely to join these replays.
    const bool replays_are_due = m_replays.is_waiting(work.shape) && ++m_waiting_repeats >= 16;
    if (!m_range && !replays_are_due && use_for(work) == Use::none) {
      m_is_drained = false;
      m_live.note_uncounted_launch();
      return;
    }
    const bool is_first_obstacle = m_range && !m_range->is_joined;
    if (!m_idle_wait.wait() && !(is_first_obstacle && m_idle_wait.wait_briefly())) {
      let_through(work);
      ticket.range = m_range ? m_range->number : 0;
      return;
    }
    close_range();
    if (replays_are_due || m_replays.is_urgent()) run_replays();
    if (m_gpu.is_shared()) release_idle();
    if (begin(work, use_for(work))) {
      ticket = {m_range->number, m_range->is_flushed};
    } else {
      m_live.note_uncounted_launch();
    }
    m_is_drained = false;
  });
  return ticket;
}

void LaunchScheduler::let_through(const Work& work) {
  m_is_drained = false;
  if (work.can_be_studied && !m_in_place.has(work.shape) && m_settings.mode != config::Mode::live) {
    m_recorder.set_unstudied_reason(work.shape, m_gpu.is_off_limits()
                                                    ? "the program was capturing a graph at each of its launches"
                                                    : "other work was still running at each of its launches");
  }
  if (!m_range) return m_live.note_uncounted_launch();
  drop_replay("other work had to be let through while it ran");
  m_range->is_joined = true;
  ++m_range->members[work.shape];
  if (m_range->members.size() > 1) {
    m_recorder.notice("overlap",
                      "some launches overlapped other work that could not be waited for, and their bytes cannot be "
                      "told apart. --mode sample suits programs whose kernels must run together.");
  }
}

void LaunchScheduler::drop_replay(const std::string& reason) {
  if (std::exchange(m_range->real_launch, {})) m_replays.refuse_latest(reason);
}

bool LaunchScheduler::begin(Work& work, Use use) {
  if (use == Use::none) return false;
  if (use == Use::end_pass) {
    const TimeAccount::Charge charge(m_counting);
    m_passes.stop();
    return false;
  }
  if (!m_passes.is_open()) {
    TimeAccount unbudgeted;
    const TimeAccount::Charge charge(m_gpu.is_shared() ? static_cast<TimeAccount&>(m_budget) : unbudgeted);
    if (!m_passes.open()) {
      m_recorder.set_unstudied_reason(work.shape, "its turn for the shared GPU's counters did not come in time");
      return false;
    }
    if (!std::exchange(m_live_calibrated, true)) calibrate_live(m_gpu, m_passes, m_recorder);
  }
  if (use == Use::count) {
    if (!m_passes.is_at(0, 1)) run_replays();
    const TimeAccount::Charge charge(m_counting);
    m_passes.go_to(0, 1);
    open_range(work);
  } else if (use == Use::cold) {
    if (!m_cold_calibrated) flush();
    turn_to(0, 2);
    flush();
    open_range(work);
    m_range->is_flushed = true;
  } else {
    begin_trial(work, use);
  }
  if (use == Use::count) m_counting.seconds += seconds_a_range;
  return m_range.has_value();
}

void LaunchScheduler::begin_trial(Work& work, Use use) {
  const TimeAccount::Charge charge(m_budget);
  if (use == Use::first_trial && m_replays.size() >= Replays::max_waiting) run_replays();
  const size_t pass = use == Use::first_trial ? 0 : m_in_place.choose_pass(work.shape);
  if (!m_cold_calibrated) flush();
  if (use == Use::first_trial && waits_for_burst(work) && !m_passes.is_at(0, 2)) {
    run_replays();
    const TimeAccount::Charge as_burst(m_counting);
    turn_to(0, 2);
  }
  turn_to(pass, 2);

  Replays::RealReader real_launch;
  if (use == Use::first_trial) {
    m_in_place.enrol(work);
    if (m_settings.mode == config::Mode::cold) {
      m_in_place.go_on(work.shape, "the GPU is shared, so --mode cold measures one launch of each kernel");
    } else if (!m_settings.replay) {
      m_in_place.go_on(work.shape, "--study-method in-place was given");
    } else {
      real_launch = m_replays.add(work, work.plan_replay());
    }
    m_is_drained = false;
  }
  const auto trial = m_in_place.next_trial(work, pass);
  if (!trial) return;
  flush();
  if (trial->window != nullptr) work.tag(trial->tagged);
  open_range(work);
  m_range->is_flushed = true;
  m_range->trial = trial;
  m_range->real_launch = std::move(real_launch);
}

void LaunchScheduler::flush() {
  if (!std::exchange(m_cold_calibrated, true)) calibrate_in_place(m_gpu, m_passes, m_recorder);
  m_gpu.unpin();
  // After heavy stores, one sweep leaves some 50 KB dirty. A drain counts as the first of the two.
  if (!m_is_drained) m_gpu.sweep();
  m_gpu.sweep();
  m_gpu.finish();
  m_live.note_flush();
}

void LaunchScheduler::turn_to(size_t pass, size_t ranges) {
  if (m_passes.is_at(pass, ranges)) return;
  run_replays();
  m_passes.go_to(pass, ranges);
  m_is_drained = false;
}

void LaunchScheduler::open_range(const Work& work) {
  m_passes.push();
  m_range = {.number = ++m_ranges, .members = {{work.shape, 1}}, .shape = work.shape, .stream = work.stream};
}

void LaunchScheduler::close_range() {
  m_replays.free_refused();
  if (!m_range) return;
  if (m_range->real_launch && m_gpu.took_pageable_memory()) drop_replay("kernels use pageable host memory");
  Range range = *std::exchange(m_range, std::nullopt);
  if (range.members.empty() || (range.is_joined && m_passes.current() != 0)) {
    m_passes.pop({});
  } else if (range.is_flushed && !range.is_joined) {
    close_cold_range(range);
  } else {
    m_passes.pop(m_live.reader(std::move(range.members), range.is_flushed));
  }
}

void LaunchScheduler::close_cold_range(Range& range) {
  const size_t pass = m_passes.current();
  const Id shape = range.shape;
  const Id study = range.trial ? range.trial->observation : 0;
  const Id window = range.trial && range.trial->window != nullptr ? range.trial->window->id : 0;
  Passes::Reader as_live;
  if (study != 0) m_in_place.count_trial(shape, pass);
  if (study != 0 && pass == 0 && m_settings.mode == config::Mode::explain) as_live = m_live.reader(range.members, true);

  m_passes.pop([this, shape, study, window, as_live, real_launch = range.real_launch](const Reading& reading) {
    m_cold_band = study != 0 ? study : m_recorder.band(shape, Method::in_place, reading.sm_traffic());
    m_recorder.measure(m_cold_band, window != 0 ? Role::tagged : Role::cold, window, reading);
    if (real_launch) real_launch(Role::cold, reading);
    if (!as_live) return;
    as_live(reading);
    m_in_place.set_traffic(shape, reading.sm_traffic());
  });
  if (pass == 0) {
    m_passes.push();
    m_gpu.sweep();
    m_passes.pop([this, real_launch = range.real_launch](const Reading& reading) {
      m_recorder.measure(m_cold_band, Role::drain, 0, reading);
      if (real_launch) real_launch(Role::drain, reading);
    });
    m_is_drained = true;
  }
  if (m_settings.mode == config::Mode::explain) {
    m_gpu.repin();
    m_live.note_flush();
  }
  m_gpu.finish();
}

void LaunchScheduler::after(const Ticket& ticket, const Work& work, bool succeeded) {
  guarded([&] {
    if (!m_range || m_range->number != ticket.range) return;
    if (!succeeded) {
      drop_replay("its first launch failed");
      if (--m_range->members[work.shape] == 0) m_range->members.erase(work.shape);
    }
    if (!ticket.needs_after) return;
    // A replay needs to see the launch end by itself, and a shared GPU's counters are not kept past this call.
    const bool is_shared = m_gpu.is_shared();
    if (!(m_range->real_launch || is_shared ? m_idle_wait.insist() : m_idle_wait.wait_briefly())) {
      return drop_replay(still_running);
    }
    TimeAccount unbudgeted;
    const TimeAccount::Charge charge(m_range->trial ? static_cast<TimeAccount&>(m_budget) : unbudgeted);
    close_range();
    if (m_replays.is_urgent()) run_replays();
    if (is_shared) release_idle();
  });
}

void LaunchScheduler::run_replays() {
  m_waiting_repeats = 0;
  if (m_replays.empty()) return;
  m_replays.run();
  m_live.note_flush();
  m_is_drained = false;
}

void LaunchScheduler::poll() {
  guarded([&] {
    if (m_range && m_idle_wait.poll()) close_range();
  });
}

void LaunchScheduler::tick() {
  guarded([&] {
    if (!m_passes.is_open() || !m_idle_wait.poll()) return;
    if (m_gpu.is_shared()) return release_idle();
    close_range();
    const Clock::time_point now = Clock::now();
    const bool is_quiet = now - m_last_work > 150ms;
    if (is_quiet || now - m_replays.waiting_since() > 2s) run_replays();
    // A patched pass leaves launches untimed, so it does not outlast the loop that needed it.
    const bool has_reason = m_passes.has_unread() || m_passes.current() != 0;
    if (has_reason && (is_quiet || now - m_passes.started() > 5s)) m_passes.stop();
  });
}

void LaunchScheduler::settle() {
  guarded([&] {
    if (m_replays.empty()) return;
    if (m_idle_wait.insist()) {
      close_range();
      run_replays();
      return;
    }
    forget_replays("memory was freed or changed hands while other work was still running");
  });
}

void LaunchScheduler::forget_replays(const char* reason) {
  if (m_range) drop_replay(reason);
  m_replays.refuse_all(reason);
}

void LaunchScheduler::release_idle() {
  close_range();
  run_replays();
  m_passes.close();
}

bool LaunchScheduler::release() {
  bool released = m_stopped;
  guarded([&] {
    released = !m_passes.is_open() || m_idle_wait.insist();
    if (released) release_idle();
  });
  return released;
}

void LaunchScheduler::end() {
  release();
  m_stopped = true;
  m_passes.abandon();
  m_replays.abandon();
}

}  // namespace dramlens::record
