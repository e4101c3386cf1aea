// The thread that does what cannot wait for the program's next call: it ends passes, commits, and keeps --duration.
#pragma once

#include <condition_variable>
#include <thread>

#include "collectors/cuda/program.h"
#include "inject/profile_output.h"

namespace dramlens::inject {

// It may be destroyed only after end_with_process.
class Watchdog {
 public:
  Watchdog(const config::Settings& settings, collectors::ProgramGate& gate, record::Store& store,
           ProfileOutput& output);

  // Stops the thread and the hooks, and brings in all that is still on its way.
  void end_with_process();

 private:
  void watch();
  // False once the process is ending.
  bool sleep();
  bool commit();
  void wind_down();
  void collect_times(bool is_last);
  void look_for_other_users();
  void show_study_progress();
  void notice_if_abandoned();

  const config::Settings& m_settings;
  collectors::ProgramGate& m_gate;
  record::Store& m_store;
  ProfileOutput& m_output;
  record::Clock::time_point m_next_commit;
  size_t m_shown_studies = 0;
  bool m_has_looked_for_users = false;
  bool m_has_left_gpus = false;

  std::mutex m_mutex;
  std::condition_variable m_wake;
  bool m_is_exiting = false;
  std::thread m_thread;
};

}  // namespace dramlens::inject
