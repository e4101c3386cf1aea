// Carries out the decisions of launch_decision.h for one context's work. One thread at a time.
// No method throws: a failure ends the counting in this context, with a notice.
#pragma once

#include "record/study/idle_wait.h"
#include "record/study/launch_decision.h"
#include "record/study/site_counts.h"
#include "record/study/study_depths.h"

namespace dramlens::record {

class LaunchScheduler {
 public:
  // What before() did with a piece of work.
  struct Ticket {
    uint64_t range = 0;  // 0 if it is in none
    bool needs_after = false;
  };

  LaunchScheduler(Gpu& gpu, Recorder& recorder, const config::Settings& settings, StudyBudget& budget,
                  Clock::duration longest_idle_wait = IdleWait::usual);

  // Ahead of the first work, so that setting the counters up cannot disturb its cache. Throws a Problem.
  void take_counters_now();

  Ticket before(Work& work);
  // When the ticket asks for it, or the call failed.
  void after(const Ticket& ticket, const Work& work, bool succeeded);
  // The program has just waited for the GPU.
  void poll();
  // The driver is about to take or clear memory, which is no launch's traffic.
  void end_count();
  // Whether studies still need the program's launches or hold its memory.
  bool is_studying() const;
  // From the watchdog, many times a second.
  void tick();
  // Something that waiting replays depend on is about to change.
  void settle();
  // Something that they depend on may have changed already.
  void forget_replays(const char* reason = "dramlens lost track of the program's memory");
  // Delivers all readings and gives back the counters and the snapshots. False if the GPU stayed busy.
  bool release();
  // The same, for good.
  void end();
  // For good, and without a call to the GPU: its context is gone.
  void abandon();

 private:
  template <class Action>
  void guarded(Action&& action);
  void stop_counting(const std::string& notice_id, const std::string& text);

  void note_arrival(const Work& work);
  LaunchFacts facts_for(const Work& work, LaunchFacts::GpuIs gpu) const;
  bool is_large() const { return m_depths.families() >= StudyDepths::many_kernels; }
  bool may_count(const Work& work) const;
  bool are_replays_due(const Work& work) const;
  size_t pass_in_place(Id shape) const;
  void review_depths();
  void renew_counts(Clock::time_point now);
  bool waits_for_burst(const Work& work) const;
  LaunchFacts::GpuIs await_idle();
  Ticket let_go(Work& work, LaunchAction action);

  // launch_scheduler_ranges.cpp: the changes of state.
  bool open_counters();
  bool take_counters(const Work& work);
  void end_pass();
  void begin_count(const Work& work);
  void begin_cold_count(const Work& work);
  void begin_trial(Work& work, bool is_first);
  Replays::RealReader begin_study(Work& work);
  void join_range(const Work& work);
  OpenRange push_range(const Work& work);
  void close_range();
  void close_cold_range(const state::Flushed& range);
  Passes::Reader live_reader(RangeMembers members, uint64_t first_sequence, bool was_flushed);
  void flush();
  void prepare_to_turn();
  void widen_if_large();
  void turn_to(size_t pass, size_t ranges);
  void drop_replay(const std::string& reason);
  void protect_replays(const Work& work);
  void drop_light_replays();
  void run_due_replays();
  void run_replays();
  void leave_shallow(Id shape);
  void release_idle();

  Gpu& m_gpu;
  Recorder& m_recorder;
  const config::Settings& m_settings;
  StudyBudget& m_budget;
  IdleWait m_idle_wait;
  LiveCounts m_live;
  Passes m_passes;
  InPlaceStudies m_in_place;
  Replays m_replays;
  StudyDepths m_depths;
  SiteCounts m_sites;
  TimeDrift m_drift;
  Clock::time_point m_next_look_for_drift;
  SchedulerState m_state;
  uint64_t m_ranges = 0;
  uint64_t m_awaited_range = 0;  // by end_count, which waits once for each
  TimeAccount m_counting;
  Clock::time_point m_start = Clock::now();
  Clock::time_point m_last_work = m_start;
  Id m_streak_shape = 0;
  uint64_t m_streak = 0;
  uint64_t m_launches = 0;
  unsigned m_waiting_repeats = 0;
  bool m_has_put_off_replays = false;
  bool m_live_calibrated = false;
  bool m_cold_calibrated = false;
  Id m_cold_band = 0;  // only readers touch it
};

}  // namespace dramlens::record
