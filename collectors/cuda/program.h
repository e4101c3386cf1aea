// The profiled program's CUDA objects, and what dramlens has attached to them. Only the gate leads here.
#pragma once

#include <functional>
#include <map>

#include "collectors/cuda/devices.h"
#include "collectors/cuda/graph.h"
#include "record/program/routine.h"
#include "record/safety/gate.h"
#include "record/store/selection.h"

namespace dramlens::collectors {

class Program {
 public:
  // Exit handlers run last to first. `renew_exit_handler` is called when dramlens's must precede one that is new.
  Program(const config::Settings& settings, record::Store& store, ActivityTracing& activity, record::GateProgress& gate,
          std::function<void()> renew_exit_handler);

  const config::Settings& settings;
  record::Store& store;
  record::ProgramState state;
  record::Selection selection;
  Devices devices;
  std::map<CUcontext, std::shared_ptr<Context>> contexts;
  std::unordered_map<CUgraphExec, Graph> graphs;
  std::unordered_map<uint64_t, size_t> graph_numbers;  // by family
  uint64_t profiled_calls = 0;
  // Tracing then stays on: a graph's untraced launches write their end into the records of its last traced one.
  bool has_timed_graph = false;
  PatchingState patching{store.recorder};

  // Null for no context.
  std::shared_ptr<Context> context(CUcontext handle);
  // Null also for one that has had no work yet.
  Context* known_context(CUcontext handle) const;
  // Before each piece of work: starts the counters or the sampling, and keeps activity tracing on while it is of use.
  void prepare(Context& context, bool is_profiled);
  void for_each_patcher(const std::function<void(LaunchPatcher&)>& action) const;
  bool may_patch(const Context& context);
  bool is_timing() const { return m_services.activity.is_on(); }
  void renew_exit_handler() const { m_renew_exit_handler(); }
  void set_timing(bool is_on) { m_services.activity.set_wanted(is_on); }
  void stop_timing() { set_timing(false); }
  // For each profiled piece of work. Its timing is the caller's to set if it was foretold.
  std::optional<record::Routine::Foretold> follow_routine(const record::Routine::Operation& operation);
  void break_routine();

  // Before the program changes something that waiting replays depend on.
  void settle();
  // The same, and nothing is replayed afterwards.
  void forbid_replay(const std::string& reason);
  // The program has code or calls of this version of CUDA. CUPTI shows no call that is newer than itself.
  void note_cuda_version(int version);
  // Before the program or the driver allocates.
  void make_room(uint64_t bytes, CUmemoryPool pool = nullptr);
  // Before the contexts of a GPU may be destroyed.
  void leave_device(int ordinal);
  // Nothing more is counted on it.
  void give_up_device(int ordinal, const std::string& notice_id, const std::string& text);
  // What dramlens knows of the program may be wrong. From here on, launches are only timed.
  void lose_track(const std::string& cause);

  // From the watchdog, many times a second.
  void tick();
  // Profiles no further work, and gives back the counters and memory of each context that is or, if `waits`, soon
  // becomes idle. True when none is left.
  bool wind_down(bool waits);
  // exit() is about to run the handlers that destroy parts of CUPTI. From here on, launches are only timed.
  void main_thread_ends();
  void end_with_process();
  // Null unless new shapes get no study, and no notice says why.
  const char* reason_for_timing_only() const { return m_has_main_ended ? was_ending : nullptr; }

 private:
  static constexpr const char* was_ending = "the program was ending";

  void begin_to_end();
  void instrument(Context& context);

  Services m_services;
  std::function<void()> m_renew_exit_handler;
  record::StudyBudget m_budget;
  record::Routine m_routine;
  unsigned m_unprofiled_in_a_row = 0;
  int m_cuda_version = 0;
  bool m_has_lost_track = false;
  bool m_has_main_ended = false;
  bool m_is_ending = false;
};

using ProgramGate = record::Gate<Program>;

}  // namespace dramlens::collectors
