// Launches that wait to be replayed, each with the memory as it was before it. A round of passes costs 0.25 s however
// many ranges it holds, so they are studied together.
#pragma once

#include <map>
#include <unordered_set>

#include "record/study/replay_study.h"
#include "record/study/time_account.h"

namespace dramlens::record {

class Replays {
 public:
  static constexpr size_t max_waiting = 512;

  // Tells that a shape will not be replayed after all, and why.
  using Refusal = std::function<void(Id shape, const std::string& reason)>;
  struct Listeners {
    Refusal refuse;
    std::function<void(Id shape)> try_again;  // with a later launch
  };
  // Takes the counters of the real launch (Role::cold), and then those of its drain.
  using RealReader = std::function<void(Role role, const Reading& reading)>;

  Replays(Gpu& gpu, Passes& passes, Recorder& recorder, StudyBudget& budget, Listeners listeners);

  // Before the real launch, with the GPU idle. Returns the reader for its ranges, or none if it was refused.
  RealReader add(const Work& work, ReplayPlan plan);
  // With the GPU idle, between that launch and any other work. Returns whether it read memory.
  bool check_latest();
  // Whether `protect` must come before this work.
  bool needs_protection(const Work& work) const;
  // With the GPU idle: saves the memory that it may be the first to change, or else becomes urgent.
  void protect(const Work& work);
  // The latest one did not end by itself, with nothing else let through.
  void refuse_latest(const std::string& reason);
  // Like refuse_latest, it does not touch the GPU.
  void refuse_all(const std::string& reason);
  // Nor does this, and nobody is told.
  void drop(Id shape);

  bool empty() const { return m_waiting.empty(); }
  bool is_waiting(Id shape) const { return m_waiting_shapes.contains(shape); }
  // Whether new arguments for this family keep bringing traffic that has been studied already.
  bool keeps_repeating(Id family) const;
  bool is_urgent() const { return m_is_urgent; }
  Clock::time_point waiting_since() const { return m_waiting_since; }
  size_t size() const { return m_waiting.size(); }
  // With each node of a graph.
  size_t kernels() const;

  // With the GPU idle: studies them, puts the program's memory back and frees the snapshots. If any was studied, the
  // first pass is left running.
  void run(ReplayStudy::Effort effort_for_many);
  // With the GPU idle.
  void free_refused();
  // Never frees the snapshots: the context has failed or is gone.
  void abandon();

 private:
  struct Outcome {
    std::optional<RealLaunch> real;
    std::string obstacle = "its counters were lost";
  };
  struct Waiting {
    Id shape;
    Id family;
    std::vector<Step> steps;
    MemoryHistory::Moment before;
    std::shared_ptr<Outcome> outcome;
  };

  void begin_history(const ReplayPlan& plan);
  MemoryHistory::Outcome mark(const Work& work, const ReplayPlan& plan);
  bool succeeds(MemoryHistory::Outcome outcome);
  void run_studies(std::deque<ReplayStudy>& studies, ReplayStudy::Effort effort);
  std::optional<ReplayStudy> plan(const Waiting& waiting, ReplayStudy::Effort effort, double& seconds_left);
  void run_passes(std::deque<ReplayStudy>& studies, ReplayStudy* calibration);

  Gpu& m_gpu;
  Passes& m_passes;
  Recorder& m_recorder;
  StudyBudget& m_budget;
  Listeners m_listeners;
  std::vector<Waiting> m_waiting;
  std::unordered_set<Id> m_waiting_shapes;
  std::unique_ptr<MemoryHistory> m_history;  // of no more use once none is waiting
  // Each falls when dormant memory has changed, and in this order.
  bool m_doubts_addresses = true;
  bool m_trusts_addresses = true;
  size_t m_snapshots = 0;
  Clock::time_point m_waiting_since;
  bool m_is_urgent = false;
  bool m_calibrated = false;
  std::multimap<Id, RealLaunch> m_studied;  // by family
  std::map<Id, unsigned> m_twins_in_a_row;  // likewise
};

}  // namespace dramlens::record
