// How LaunchScheduler opens and closes ranges. All but join_range and drop_replay need an idle GPU.
#include <utility>

#include "record/study/calibration.h"
#include "record/study/launch_scheduler.h"

namespace dramlens::record {

bool LaunchScheduler::take_counters(const Work& work) {
  if (m_passes.is_open()) return true;
  // The first time is the price of profiling at all. Later ones must not come at each step of a loop.
  TimeAccount unbudgeted;
  const TimeAccount::Charge charge(m_gpu.is_shared() ? m_budget : m_live_calibrated ? m_counting : unbudgeted);
  if (!m_passes.open()) {
    m_recorder.set_unstudied_reason(work.shape, "its turn for the shared GPU's counters did not come in time");
    return false;
  }
  if (!std::exchange(m_live_calibrated, true)) calibrate_live(m_gpu, m_passes, m_recorder);
  return true;
}

void LaunchScheduler::take_counters_now() {
  if (m_gpu.is_shared() || !m_idle_wait.poll() || !m_passes.open()) return;
  if (!std::exchange(m_live_calibrated, true)) calibrate_live(m_gpu, m_passes, m_recorder);
}

void LaunchScheduler::end_pass() {
  const TimeAccount::Charge charge(m_counting);
  m_passes.stop();
}

void LaunchScheduler::begin_count(const Work& work) {
  constexpr double seconds_a_range = 70e-6;
  if (!take_counters(work)) return;
  if (!m_passes.is_at(0, 1)) run_replays();
  m_counting.seconds += seconds_a_range;
  const TimeAccount::Charge charge(m_counting);
  m_passes.go_to(0, 1);
  m_state = state::Counting{push_range(work)};
}

void LaunchScheduler::begin_cold_count(const Work& work) {
  if (!take_counters(work)) return;
  if (!m_cold_calibrated) flush();
  turn_to(0, 2);
  flush();
  m_state = state::Flushed{push_range(work)};
}

void LaunchScheduler::begin_trial(Work& work, bool is_first) {
  if (!take_counters(work)) return;
  const TimeAccount::Charge charge(m_budget);
  if (is_first && m_replays.size() >= Replays::max_waiting) run_replays();
  const size_t pass = is_first ? 0 : m_in_place.choose_pass(work.shape);
  if (!m_cold_calibrated) flush();
  if (is_first && waits_for_burst(work) && !m_passes.is_at(0, 2)) {
    run_replays();
    const TimeAccount::Charge as_burst(m_counting);
    turn_to(0, 2);
  }
  turn_to(pass, 2);

  Replays::RealReader real_launch;
  if (is_first) {
    real_launch = begin_study(work);
    m_state = state::Idle();  // a snapshot has been through L2
  }
  const auto trial = m_in_place.next_trial(work, pass);
  if (!trial) return;
  flush();
  if (trial->window != nullptr) work.tag(trial->tagged);
  m_state = state::Flushed{push_range(work), trial, std::move(real_launch)};
}

Replays::RealReader LaunchScheduler::begin_study(Work& work) {
  m_in_place.enrol(work);
  if (!deserves_full_study(work)) {
    m_in_place.leave_shallow(work.shape,
                             "it is one of a series of like grids, of which a few are studied in full; --study all or "
                             "--kernel-name studies each");
  } else if (m_settings.mode == config::Mode::cold) {
    m_in_place.go_on(work.shape, "the GPU is shared, so --mode cold measures one launch of each kernel");
  } else if (!m_settings.replay) {
    m_in_place.go_on(work.shape, "--study-method in-place was given");
  } else {
    return m_replays.add(work, work.plan_replay());
  }
  return {};
}

bool LaunchScheduler::deserves_full_study(const Work& work) {
  if (m_settings.study_all || m_settings.kernel_name || m_settings.mode == config::Mode::cold) return true;
  const std::optional<SeriesMember> member = work.series_member();
  return !member || m_series.admit(*member);
}

void LaunchScheduler::join_range(const Work& work) {
  drop_replay("other work had to be let through while it ran");
  if (!std::holds_alternative<state::Joined>(m_state)) {
    m_state = state::Joined{std::move(*open_range_of(m_state)), std::holds_alternative<state::Flushed>(m_state)};
  }
  RangeMembers& members = open_range_of(m_state)->members;
  ++members[work.shape];
  if (members.size() > 1) {
    m_recorder.notice("overlap",
                      "some launches overlapped other work that could not be waited for, and their bytes cannot be "
                      "told apart. --mode sample suits programs whose kernels must run together.");
  }
}

void LaunchScheduler::drop_replay(const std::string& reason) {
  auto* flushed = std::get_if<state::Flushed>(&m_state);
  if (flushed != nullptr && std::exchange(flushed->real_launch, {})) m_replays.refuse_latest(reason);
}

void LaunchScheduler::flush() {
  if (!std::exchange(m_cold_calibrated, true)) calibrate_in_place(m_gpu, m_passes, m_recorder);
  m_gpu.unpin();
  // After heavy stores, one sweep leaves some 50 KB dirty. A drain counts as the first of the two.
  if (!std::holds_alternative<state::Drained>(m_state)) m_gpu.sweep();
  m_gpu.sweep();
  m_gpu.finish();
  m_live.note_flush();
}

void LaunchScheduler::turn_to(size_t pass, size_t ranges) {
  if (m_passes.is_at(pass, ranges)) return;
  run_replays();
  m_passes.go_to(pass, ranges);
  m_state = state::Idle();
}

OpenRange LaunchScheduler::push_range(const Work& work) {
  m_passes.push();
  return {.number = ++m_ranges, .members = {{work.shape, 1}}, .sequence = work.sequence, .stream = work.stream};
}

void LaunchScheduler::close_range() {
  m_replays.free_refused();
  if (open_range_of(m_state) == nullptr) return;
  const auto* flushed = std::get_if<state::Flushed>(&m_state);
  if (flushed != nullptr && flushed->real_launch && m_gpu.took_pageable_memory()) {
    drop_replay("kernels use pageable host memory");
  }
  SchedulerState closing = std::exchange(m_state, state::Idle());
  RangeMembers& members = open_range_of(closing)->members;
  const auto* joined = std::get_if<state::Joined>(&closing);
  if (members.empty() || (joined != nullptr && m_passes.current() != 0)) {
    m_passes.pop({});
  } else if (const auto* cold = std::get_if<state::Flushed>(&closing)) {
    close_cold_range(*cold);
  } else {
    m_passes.pop(
        m_live.reader(std::move(members), open_range_of(closing)->sequence, joined != nullptr && joined->was_flushed));
  }
}

void LaunchScheduler::close_cold_range(const state::Flushed& range) {
  const size_t pass = m_passes.current();
  const Id shape = range.members.begin()->first;
  const Id study = range.trial ? range.trial->observation : 0;
  const Id window = range.trial && range.trial->window != nullptr ? range.trial->window->id : 0;
  Passes::Reader as_live;
  if (study != 0) m_in_place.count_trial(shape, pass);
  if (study != 0 && pass == 0 && m_settings.mode == config::Mode::explain)
    as_live = m_live.reader(range.members, range.sequence, true);

  m_passes.pop([this, shape, study, window, as_live, sequence = range.sequence,
                real_launch = range.real_launch](const Reading& reading) {
    m_cold_band = study != 0 ? study : m_recorder.band(shape, Method::in_place, reading.sm_traffic());
    m_recorder.measure(m_cold_band, window != 0 ? Role::tagged : Role::cold, window, reading);
    if (m_settings.mode == config::Mode::cold) m_recorder.credit(shape, sequence, 1, reading, false);
    if (real_launch) real_launch(Role::cold, reading);
    if (!as_live) return;
    as_live(reading);
    m_in_place.set_traffic(shape, reading.sm_traffic());
  });
  if (pass == 0) {
    m_passes.push();
    m_gpu.unpin();
    m_gpu.sweep();
    m_passes.pop([this, real_launch = range.real_launch](const Reading& reading) {
      m_recorder.measure(m_cold_band, Role::drain, 0, reading);
      if (real_launch) real_launch(Role::drain, reading);
    });
    m_state = state::Drained();
  }
  if (m_settings.mode == config::Mode::explain) {
    m_gpu.repin();
    m_live.note_flush();
  }
  m_gpu.finish();
}

void LaunchScheduler::run_replays() {
  m_waiting_repeats = 0;
  if (m_replays.empty()) return;
  m_replays.run();
  m_live.note_flush();
  m_state = state::Idle();
}

void LaunchScheduler::release_idle() {
  close_range();
  run_replays();
  m_passes.close();
}

}  // namespace dramlens::record
