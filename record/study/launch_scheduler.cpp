#include "record/study/launch_scheduler.h"

#include <utility>

#include "base/problem.h"

namespace dramlens::record {
namespace {

using namespace std::chrono_literals;

// In `explain`, counting may cost this much at first, and then this share of the run.
constexpr double first_counting_seconds = 2;
constexpr double counting_share = 0.03;

// After so many launches of one shape in a row, several share a range. Their mean stays exact.
constexpr uint64_t long_streak = 256;
constexpr uint64_t streak_launches_in_a_range = 16;

// By then the loop has come round, so no further kernels are likely to join the waiting replays.
constexpr unsigned repeats_until_replays = 16;
// A framework sets a model up with a few kernels, hundreds of times each, and only then shows the others.
constexpr unsigned repeats_until_wide_replays = 512;

constexpr uint64_t launches_between_reviews = 2048;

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
                {.refuse = [this](Id shape, const std::string& reason) { m_in_place.go_on(shape, reason); },
                 .try_again = [this](Id shape) { m_depths.want_again(shape); }}),
      m_depths(settings.study_all || settings.kernel_name || settings.mode == config::Mode::cold) {}

template <class Action>
void LaunchScheduler::guarded(Action&& action) {
  if (std::holds_alternative<state::Stopped>(m_state)) return;
  try {
    action();
  } catch (const Problem& problem) {
    stop_counting(problem.id, problem.what());
  } catch (const std::exception& error) {
    stop_counting("internal-error", std::string("counting stopped: ") + error.what() + ".");
  }
}

void LaunchScheduler::stop_counting(const std::string& notice_id, const std::string& text) {
  try {
    m_recorder.notice(notice_id, text);
    forget_replays("counting stopped before it could be replayed");
    if (m_idle_wait.poll()) release_idle();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the first failure has been told.
  }
  abandon();
}

bool LaunchScheduler::may_count(const Work& work) const {
  if (m_gpu.is_shared()) return false;
  if (m_settings.mode != config::Mode::explain) return true;
  if (is_large() && work.shape != 0 && !m_sites.is_wanted()) {
    // Room that is left anyway serves for a second opinion, until the program is to run at full speed.
    const bool is_news = work.can_be_studied && !m_depths.has_reading(work.shape);
    return !work.is_routine && m_passes.is_at(0, is_news ? 1 : m_passes.capacity() / 2 + 1);
  }
  if (m_passes.is_at(0, 1)) return true;
  const std::chrono::duration<double> elapsed = Clock::now() - m_start;
  return m_counting.seconds < first_counting_seconds + counting_share * elapsed.count();
}

bool LaunchScheduler::are_replays_due(const Work& work) const {
  if (is_large()) return !m_replays.empty() && work.shape != 0 && m_sites.has_loop_come_round();
  const unsigned repeats = m_passes.is_wide() ? repeats_until_wide_replays : repeats_until_replays;
  return m_waiting_repeats >= repeats && m_replays.is_waiting(work.shape);
}

void LaunchScheduler::note_arrival(const Work& work) {
  m_streak = work.shape == std::exchange(m_streak_shape, work.shape) ? m_streak + 1 : 0;
  if (work.shape == 0) return;
  m_last_work = Clock::now();
  if (m_settings.mode == config::Mode::live) return;
  if (work.can_be_studied) {
    m_in_place.note_launch(work.shape);
    if (const char* reason = m_depths.note_launch(work)) m_recorder.set_unstudied_reason(work.shape, reason);
  }
  m_sites.note_launch(work.can_be_studied ? m_depths.family_of(work.shape) : work.family, work.scope);
  if (m_replays.is_waiting(work.shape)) ++m_waiting_repeats;
  if (++m_launches % launches_between_reviews == 0) review_depths();
}

void LaunchScheduler::review_depths() {
  if (m_settings.mode != config::Mode::explain) return;
  const std::vector<Id> in_place = m_in_place.under_way();
  if (in_place.size() >= StudyDepths::many_kernels && m_sites.has_loop_come_round()) {
    const std::unordered_set<Id> light = m_depths.light_shapes();
    for (const Id shape : in_place) {
      if (light.contains(shape)) leave_shallow(shape);
    }
  }
  m_depths.review();
}

void LaunchScheduler::renew_counts(Clock::time_point now) {
  if (!is_large() || now < m_next_look_for_drift) return;
  m_next_look_for_drift = now + 250ms;
  m_sites.tick(now);
  for (const Id shape : m_recorder.drifted_shapes(m_drift)) m_sites.renew(m_depths.family_of(shape));
}

// Leaving the first pass runs the waiting replays, and many of them had better wait until it is known which matter.
size_t LaunchScheduler::pass_in_place(Id shape) const {
  const bool must_stay = is_large() && m_replays.size() >= StudyDepths::many_kernels && m_passes.current() == 0;
  return must_stay ? 0 : m_in_place.choose_pass(shape);
}

LaunchFacts LaunchScheduler::facts_for(const Work& work, LaunchFacts::GpuIs gpu) const {
  const size_t pass = pass_in_place(work.shape);
  const auto* counting = std::get_if<state::Counting>(&m_state);
  const bool is_streak = m_streak >= long_streak && counting != nullptr && counting->stream == work.stream;
  const bool has_own_launches = is_streak && counting->members.contains(work.shape);
  return {
      .mode = m_settings.mode,
      .gpu = gpu,
      .is_shared = m_gpu.is_shared(),
      .holds_counters = m_passes.is_open(),
      .has_budget = m_budget.remaining() > 0,
      .may_count = may_count(work),
      .is_profiled = work.shape != 0,
      .needs_study = work.can_be_studied && m_depths.wants(work.shape),
      .waits_for_burst = waits_for_burst(work),
      .wants_trial = m_in_place.wants(work.shape, pass),
      .extends_streak = has_own_launches && counting->members.at(work.shape) < streak_launches_in_a_range,
      .is_first_pass = pass == 0,
      // A full first pass ends a burst. Any other ends when no study needs it.
      .is_pass_over =
          m_passes.is_running() && (m_passes.current() == 0 ? m_passes.room() == 0 : pass != m_passes.current()),
      .replays_are_due = are_replays_due(work),
      .replays_are_urgent = m_replays.is_urgent(),
      .endangers_replays = m_replays.needs_protection(work),
  };
}

// Padding and seeds make new shapes at any time in a run, and coming round to the first pass for each takes 0.25 s.
bool LaunchScheduler::waits_for_burst(const Work& work) const {
  return m_replays.keeps_repeating(work.family) && !m_gpu.is_shared() && !m_depths.has_reading(work.shape);
}

LaunchFacts::GpuIs LaunchScheduler::await_idle() {
  const bool would_spoil_range = open_range_of(m_state) != nullptr && !std::holds_alternative<state::Joined>(m_state);
  if (m_idle_wait.wait() || (would_spoil_range && m_idle_wait.wait_briefly())) {
    m_replays.free_refused();
    return LaunchFacts::GpuIs::idle;
  }
  return m_gpu.is_off_limits() ? LaunchFacts::GpuIs::off_limits : LaunchFacts::GpuIs::busy;
}

LaunchScheduler::Ticket LaunchScheduler::before(Work& work) {
  Ticket ticket;
  guarded([&] {
    note_arrival(work);
    for (auto gpu = LaunchFacts::GpuIs::unasked;;) {
      m_in_place.adapt({.is_brief = m_gpu.is_shared(),
                        .avoids_patching = m_idle_wait.has_waited_in_vain(),
                        .has_budget = m_budget.remaining() > 0});
      const LaunchFacts facts = facts_for(work, gpu);
      switch (const LaunchAction action = decide(m_state, facts)) {
        case LaunchAction::await_idle: gpu = await_idle(); break;
        case LaunchAction::close_range: close_range(); break;
        case LaunchAction::run_replays: run_due_replays(); break;
        case LaunchAction::protect_replays: protect_replays(work); break;
        case LaunchAction::release_counters: release_idle(); break;
        default:
          if (const char* reason = why_unstudied(facts)) m_recorder.set_unstudied_reason(work.shape, reason);
          ticket = let_go(work, action);
          return;
      }
    }
  });
  return ticket;
}

LaunchScheduler::Ticket LaunchScheduler::let_go(Work& work, LaunchAction action) {
  switch (action) {
    case LaunchAction::extend_range: ++open_range_of(m_state)->members[work.shape]; break;
    case LaunchAction::join_range: join_range(work); break;
    case LaunchAction::end_pass: end_pass(); break;
    case LaunchAction::count: begin_count(work); break;
    case LaunchAction::count_cold: begin_cold_count(work); break;
    case LaunchAction::first_trial: begin_trial(work, true); break;
    case LaunchAction::further_trial: begin_trial(work, false); break;
    default: break;
  }
  if (const OpenRange* range = open_range_of(m_state)) {
    return {range->number, std::holds_alternative<state::Flushed>(m_state)};
  }
  m_state = state::Idle();
  m_live.note_uncounted_launch();
  return {};
}

void LaunchScheduler::after(const Ticket& ticket, const Work& work, bool succeeded) {
  guarded([&] {
    OpenRange* range = open_range_of(m_state);
    if (range == nullptr || range->number != ticket.range) return;
    if (!succeeded) {
      drop_replay("its first launch failed");
      if (--range->members[work.shape] == 0) range->members.erase(work.shape);
    }
    if (!ticket.needs_after) return;
    const auto* flushed = std::get_if<state::Flushed>(&m_state);
    // A replay needs to see the launch end by itself, and a shared GPU's counters are not kept past this call.
    const bool is_shared = m_gpu.is_shared();
    const bool insists = is_shared || (flushed != nullptr && flushed->real_launch);
    if (!(insists ? m_idle_wait.insist() : m_idle_wait.wait_briefly())) {
      return drop_replay("it was still running after a bounded wait, so it may depend on other work");
    }
    TimeAccount unbudgeted;
    const TimeAccount::Charge charge(flushed != nullptr && flushed->trial ? m_budget : unbudgeted);
    close_range();
    if (m_replays.is_urgent()) run_replays();
    if (is_shared) release_idle();
  });
}

void LaunchScheduler::poll() {
  guarded([&] {
    if (open_range_of(m_state) != nullptr && m_idle_wait.poll()) close_range();
  });
}

void LaunchScheduler::end_count() {
  guarded([&] {
    const auto* counting = std::get_if<state::Counting>(&m_state);
    if (counting == nullptr) return;
    const bool has_waited = std::exchange(m_awaited_range, counting->number) == counting->number;
    if (has_waited ? m_idle_wait.poll() : m_idle_wait.wait_briefly()) close_range();
  });
}

bool LaunchScheduler::is_studying() const {
  return !std::holds_alternative<state::Stopped>(m_state) && (!m_replays.empty() || !m_in_place.under_way().empty());
}

void LaunchScheduler::tick() {
  guarded([&] {
    const Clock::time_point now = Clock::now();
    renew_counts(now);
    if (!m_passes.is_open() || !m_idle_wait.poll()) return;
    if (m_gpu.is_shared()) return release_idle();
    close_range();
    // A large program's first step pauses often, to load code, and each round of passes holds it up.
    const bool has_rounds = m_settings.mode == config::Mode::explain;
    const int patience = has_rounds && (is_large() || m_passes.is_wide()) ? 16 : 1;
    const bool is_quiet = now - m_last_work > patience * 150ms;
    if (is_quiet || now - m_replays.waiting_since() > patience * 2s) run_replays();
    // A patched pass leaves launches untimed, so it does not outlast the loop that needed it.
    const bool has_reason = m_passes.has_unread() || m_passes.current() != 0;
    if (has_reason && (is_quiet || now - m_passes.started() > 5s)) m_passes.stop();
  });
}

void LaunchScheduler::settle() {
  end_count();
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
  drop_replay(reason);
  m_replays.refuse_all(reason);
}

bool LaunchScheduler::release() {
  bool released = std::holds_alternative<state::Stopped>(m_state);
  guarded([&] {
    released = !m_passes.is_open() || m_idle_wait.insist();
    if (released) release_idle();
  });
  return released;
}

void LaunchScheduler::end() {
  release();
  abandon();
}

void LaunchScheduler::abandon() {
  m_state = state::Stopped();
  m_passes.abandon();
  m_replays.abandon();
}

}  // namespace dramlens::record
