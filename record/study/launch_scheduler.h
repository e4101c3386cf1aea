// Decides, for each piece of one context's work, whether it is counted, studied or let through. One thread at a time.
// No method throws: a failure ends the counting in this context, with a notice.
#pragma once

#include "config/options/settings.h"
#include "record/study/idle_wait.h"
#include "record/study/in_place.h"
#include "record/study/live_counts.h"
#include "record/study/replays.h"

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

  Ticket before(Work& work);
  // When the ticket asks for it, or the call failed.
  void after(const Ticket& ticket, const Work& work, bool succeeded);
  // The program has just waited for the GPU.
  void poll();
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

 private:
  struct Range {
    uint64_t number = 0;
    RangeMembers members;
    Id shape = 0;  // of the first
    uint64_t stream = 0;
    bool is_flushed = false;
    bool is_joined = false;
    std::optional<InPlaceStudies::Trial> trial;
    Replays::RealReader real_launch;  // set while a replay depends on this range
  };
  enum class Use { none, release, end_pass, count, cold, first_trial, further_trial };

  template <class Action>
  void guarded(Action&& action);
  void stop_counting(const std::string& notice_id, const std::string& text);
  Use use_for(const Work& work);
  bool waits_for_burst(const Work& work) const;
  bool may_count() const;
  bool extends_streak(const Work& work);
  void let_through(const Work& work);
  bool begin(Work& work, Use use);
  void begin_trial(Work& work, Use use);
  void flush();
  void turn_to(size_t pass, size_t ranges);
  void open_range(const Work& work);
  void close_range();
  void close_cold_range(Range& range);
  void drop_replay(const std::string& reason);
  void run_replays();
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
  std::optional<Range> m_range;
  uint64_t m_ranges = 0;
  TimeAccount m_counting;
  Clock::time_point m_start = Clock::now();
  Clock::time_point m_last_work = m_start;
  Id m_streak_shape = 0;
  uint64_t m_streak = 0;
  unsigned m_waiting_repeats = 0;
  bool m_is_drained = false;
  bool m_live_calibrated = false;
  bool m_cold_calibrated = false;
  bool m_stopped = false;
  Id m_cold_band = 0;  // only readers touch it
};

}  // namespace dramlens::record
