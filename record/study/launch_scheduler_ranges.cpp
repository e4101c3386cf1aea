// How LaunchScheduler opens and closes ranges. All but join_range and drop_replay need an idle GPU.
#include <utility>

#include "record/study/calibration.h"
#include "record/study/launch_scheduler.h"

namespace dramlens::record {

bool LaunchScheduler::open_counters() {
  if (!m_passes.open()) return false;
  if (!std::exchange(m_live_calibrated, true)) calibrate_live(m_gpu, m_passes, m_recorder);
  return true;
}

bool LaunchScheduler::take_counters(const Work& work) {
  if (m_passes.is_open()) return true;
  // The first time is the price of profiling at all. Later ones must not come at each step of a loop.
  TimeAccount unbudgeted;
  const TimeAccount::Charge charge(m_gpu.is_shared() ? m_budget : m_live_calibrated ? m_counting : unbudgeted);
  if (open_counters()) return true;
  m_recorder.set_unstudied_reason(work.shape, "its turn for the shared GPU's counters did not come in time");
  return false;
}

void LaunchScheduler::take_counters_now() {
  if (!m_gpu.is_shared() && m_idle_wait.poll()) open_counters();
}

void LaunchScheduler::end_pass() {
  const TimeAccount::Charge charge(m_counting);
  m_passes.stop();
}

void LaunchScheduler::begin_count(const Work& work) {
  constexpr double seconds_a_range = 70e-6;
  if (!take_counters(work)) return;
  if (!m_passes.is_at(0, 1)) prepare_to_turn();
  m_counting.seconds += seconds_a_range;
  const TimeAccount::Charge charge(m_counting);
  m_passes.go_to(0, 1);
  if (m_settings.mode == config::Mode::explain && !m_live.follows_flush()) m_sites.note_count();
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
  const size_t pass = is_first ? 0 : pass_in_place(work.shape);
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
  m_depths.begin(work.shape);
  m_sites.note_news();
  if (m_settings.mode == config::Mode::cold) {
    m_in_place.go_on(work.shape, "the GPU is shared, so --mode cold measures one launch of each kernel");
    return {};
  }
  if (!m_settings.replay) {
    m_in_place.go_on(work.shape, "--study-method in-place was given");
    return {};
  }
  Replays::RealReader reader = m_replays.add(work, work.plan_replay());
  if (reader || !m_depths.wants(work.shape)) return reader;
  // The replays before it were in the way.
  run_replays();
  turn_to(0, 2);
  m_depths.begin(work.shape);
  return m_replays.add(work, work.plan_replay());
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

// A round of passes takes as long whatever it holds. A large program's replays wait until it is known which matter.
void LaunchScheduler::prepare_to_turn() {
  is_large() ? widen_if_large() : run_replays();
}

void LaunchScheduler::widen_if_large() {
  const bool has_many = is_large() || m_replays.kernels() >= StudyDepths::many_kernels;
  if (has_many && m_settings.mode == config::Mode::explain && !m_gpu.is_shared() && !m_passes.is_wide())
    m_passes.widen();
}

void LaunchScheduler::turn_to(size_t pass, size_t ranges) {
  if (m_passes.is_at(pass, ranges)) return;
  pass == 0 ? prepare_to_turn() : run_replays();
  constexpr size_t ranges_of_a_study = 10;
  m_passes.go_to(pass, ranges, pass != 0 ? ranges_of_a_study * m_in_place.under_way().size() : 0);
  m_state = state::Idle();
}

OpenRange LaunchScheduler::push_range(const Work& work) {
  if (work.is_routine) m_gpu.time_next_work();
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
        live_reader(std::move(members), open_range_of(closing)->sequence, joined != nullptr && joined->was_flushed));
  }
}

Passes::Reader LaunchScheduler::live_reader(RangeMembers members, uint64_t first_sequence, bool was_flushed) {
  const auto [shape, launches] = *members.begin();
  const bool is_alone = members.size() == 1 && launches == 1;
  Passes::Reader reader = m_live.reader(std::move(members), first_sequence, was_flushed);
  // With a single pass, readers run on another thread.
  if (!is_alone || m_passes.count() == 1) return reader;
  return [this, shape = shape, reader = std::move(reader)](const Reading& reading) {
    reader(reading);
    m_depths.note_reading(shape, reading);
  };
}

void LaunchScheduler::close_cold_range(const state::Flushed& range) {
  const size_t pass = m_passes.current();
  const Id shape = range.members.begin()->first;
  const Id study = range.trial ? range.trial->observation : 0;
  const Id window = range.trial && range.trial->window != nullptr ? range.trial->window->id : 0;
  Passes::Reader as_live;
  if (study != 0) m_in_place.count_trial(shape, pass);
  if (study != 0 && pass == 0 && m_settings.mode == config::Mode::explain)
    as_live = live_reader(range.members, range.sequence, true);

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
  if (range.real_launch && m_replays.check_latest()) m_state = state::Idle();
  if (m_settings.mode == config::Mode::explain) {
    m_gpu.repin();
    m_live.note_flush();
  }
  m_gpu.finish();
}

void LaunchScheduler::protect_replays(const Work& work) {
  m_replays.protect(work);
  m_live.note_flush();
  m_state = state::Idle();
}

void LaunchScheduler::leave_shallow(Id shape) {
  m_depths.leave_shallow(shape);
  m_in_place.leave_shallow(shape, "it moves few of the run's bytes; --study all or --kernel-name studies it in full");
}

void LaunchScheduler::drop_light_replays() {
  for (const Id shape : m_depths.light_shapes()) {
    if (!m_replays.is_waiting(shape)) continue;
    m_replays.drop(shape);
    leave_shallow(shape);
  }
}

// Shapes that the latest readings show to matter would otherwise need a round of passes of their own.
void LaunchScheduler::run_due_replays() {
  if (!is_large() || m_replays.is_urgent() || m_has_put_off_replays) return run_replays();
  end_pass();
  drop_light_replays();
  if (!m_depths.review(true)) return run_replays();
  m_has_put_off_replays = true;
  m_sites.note_news();
}

void LaunchScheduler::run_replays() {
  m_waiting_repeats = 0;
  m_has_put_off_replays = false;
  if (m_replays.empty()) return;
  {
    const TimeAccount::Charge charge(m_budget);
    m_passes.stop();
    widen_if_large();
  }
  // A program that has not repeated itself may be about to end.
  const bool is_in_loop = is_large() && m_sites.has_loop_come_round();
  if (is_in_loop) drop_light_replays();
  m_replays.run(is_in_loop && !m_depths.studies_all() ? ReplayStudy::Effort::brisk : ReplayStudy::Effort::usual);
  review_depths();
  m_live.note_flush();
  m_state = state::Idle();
}

void LaunchScheduler::release_idle() {
  close_range();
  run_replays();
  m_passes.close();
}

}  // namespace dramlens::record
