// The study of one launch by replay: which runs to make in which pass, and making them.
#pragma once

#include <algorithm>
#include <deque>
#include <set>

#include "record/store/recorder.h"
#include "record/study/memory_history.h"
#include "record/study/passes.h"
#include "record/study/work.h"

namespace dramlens::record {

// What the counters showed of the program's own launch.
struct RealLaunch {
  double traffic = 0;
  double stored = 0;   // the part of it that dirties L2
  double written = 0;  // to DRAM, in the launch and its drain
  double dram_read = 0;
  double seconds = 0;

  double read() const { return traffic - stored; }
  // Stores to one sector merge in L2, and other clients write to DRAM too.
  double dirtied() const { return std::min(stored, written); }
};

// Memory as it was before a launch.
struct Snapshot {
  MemoryHistory* history = nullptr;  // null for the calibration, which changes nothing
  MemoryHistory::Moment moment = 0;
};

class ReplayStudy {
 public:
  enum class Effort {
    lean,      // each counter once, and no buffers
    brisk,     // in the loop of a large program, which should soon be back at full speed
    usual,     // for one of many, whose ranges must share a pass
    thorough,  // for one of few
  };

  ReplayStudy(Gpu& gpu, Passes& passes, Recorder& recorder, const std::vector<Step>& steps, Snapshot before,
              RealLaunch real, Effort effort);

  double estimated_seconds() const;
  // Creates the observations, and runs the steps once to learn what they change and how long they take.
  void begin();
  // As far as is known, after the passes that have been read.
  size_t ranges_wanted(size_t pass);
  // The floor of a drain can rise by 2 KB for 10 ms. Beside few writes that shows, unless the calibration sees it too.
  bool needs_fresh_floor() const;
  // Enqueues as many as the running pass has room for, in turn with those of `calibration` if it needs a fresh floor.
  void run_trials(ReplayStudy* calibration);

 private:
  static constexpr size_t steps_in_a_trial = 16;

  struct Trial {
    Role role;
    size_t first_step = 0;
    size_t window = 0;    // for a tagged or prewarmed trial
    uint64_t offset = 0;  // of the prewarmed part
  };
  struct Target {
    Id observation = 0;
    std::vector<Window> windows;
  };

  // What the passes so far have shown. Readers, which may outlive this study, fill it in.
  struct Learnt {
    std::set<Id> tma_users;        // by observation
    std::optional<double> tagged;  // the reads and writes that windows caught
    std::set<Id> unread_windows;
  };

  void plan(size_t pass, Role role, size_t repeats, size_t window = 0);
  void plan_all();
  size_t most_windows() const;
  size_t repeats_in(size_t pass) const;
  void learn_changes();
  void run_steps() const;
  size_t end_step(const Trial& trial) const;
  size_t ranges_of(const Trial& trial, size_t pass) const;
  bool is_measured(const Trial& trial, size_t step, size_t pass) const;
  void run_next_drained_trial();
  void run(const Trial& trial);
  void measure(const Trial& trial, const Step& step, const Target& target);
  void set_up_cache(const Trial& trial, const Step& step, const Window* window);
  Passes::Reader reader(Id observation, Role role, Id window);

  // In replay_study_past_windows.cpp.
  bool escapes_windows(const Target& target) const;
  bool is_prewarming_due() const;
  uint64_t prewarmed_reach(const Target& target, size_t window) const;
  void plan_prewarming();
  void prewarm(const Window& window, uint64_t offset);
  void count_changes_of_kernel();
  void count_changes_of_nodes();

  Gpu& m_gpu;
  Passes& m_passes;
  Recorder& m_recorder;
  const std::vector<Step>& m_steps;
  Snapshot m_before;
  RealLaunch m_real;
  Effort m_effort;
  std::vector<Target> m_targets;            // for each step
  std::vector<std::deque<Trial>> m_trials;  // for each pass
  // These undo a run. One of a few segments may do, but another run could write elsewhere in their regions.
  CopyList m_changed_segments;
  CopyList m_changed_regions;
  bool m_counts_misses_in_windows = true;
  bool m_changes_same_segments = false;
  bool m_has_planned_prewarming = false;
  std::shared_ptr<Learnt> m_learnt = std::make_shared<Learnt>();
};

}  // namespace dramlens::record
