// The profiling of this process, from cuInit to its end. It is never destroyed: callbacks arrive during exit.
#pragma once

#include <atomic>
#include <condition_variable>
#include <map>

#include "collectors/cuda/graph.h"
#include "collectors/cupti/sampling.h"
#include "inject/profile_output.h"
#include "record/store/selection.h"

namespace dramlens::inject {

class Session {
 public:
  // Whatever goes wrong is told, and the program runs on.
  static void start() noexcept;
  // Null before the start, after the end and in a forked child.
  static Session* active();

  const config::Settings settings;
  record::Recorder recorder;
  record::ShapeTable shapes{recorder};
  record::LaunchTimes times;
  record::CubinIndex cubins;

  // A hook has failed, so what dramlens knows of the program may be wrong. From here on, launches are only timed.
  void lose_track(const std::string& cause) noexcept;

  // Held within a callback, never between two: while dramlens uses the GPU, other threads' calls wait here.
  // It guards all that follows.
  std::timed_mutex gate;
  record::ProgramState program;
  record::Selection selection;
  std::unordered_map<CUgraphExec, collectors::Graph> graphs;
  std::map<CUcontext, std::shared_ptr<collectors::Context>> contexts;
  std::unordered_map<uint64_t, size_t> graph_numbers;

  // Null for no context.
  std::shared_ptr<collectors::Context> context(CUcontext handle);
  bool profiles(const Device& device) const;
  // Before each piece of work: starts the counters or the sampling, and keeps activity tracing on while it is of use.
  void prepare(collectors::Context& context, bool is_profiled);
  bool is_timing() const { return m_activity->is_on(); }

  // Before the program changes something that waiting replays depend on.
  void settle();
  // From the thread that made a launch: its replays are made before that thread, or the process, begins to end.
  static void settle_when_thread_ends();
  // Before the contexts of a GPU may be destroyed.
  void leave_device(int ordinal);
  void give_up_device(int ordinal, const std::string& notice_id, const std::string& text);

 private:
  struct DeviceState {
    Device device;
    std::unique_ptr<collectors::Sampling> sampling;
    bool is_given_up = false;
  };
  static constexpr int max_devices = 64;

  Session(config::Settings chosen, const Process& process);
  static void end_at_exit();

  void connect();
  DeviceState& device_state(int ordinal);
  void instrument(collectors::Context& context);
  void start_sampling(DeviceState& state);
  void watch();
  void tick();
  void look_for_other_users();
  void collect_times(bool is_last);
  void show_study_progress();
  void end(config::Ending ending);

  int64_t m_start_unix_ns;
  ProfileOutput m_output;
  std::optional<collectors::ActivityTracing> m_activity;
  record::StudyBudget m_budget;
  std::map<int, DeviceState> m_devices;
  std::array<std::atomic<record::SampleShares*>, max_devices> m_shares{};
  unsigned m_unprofiled_in_a_row = 0;
  size_t m_shown_studies = 0;
  record::Clock::time_point m_next_commit;
  bool m_has_lost_track = false;
  std::atomic<bool> m_is_ending = false;
  std::atomic<bool> m_has_ended = false;
  bool m_has_looked_for_users = false;

  std::thread m_watchdog;
  std::mutex m_watchdog_mutex;
  std::condition_variable m_watchdog_wake;
  bool m_is_exiting = false;
};

}  // namespace dramlens::inject
