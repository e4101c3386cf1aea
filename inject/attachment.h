// The profiling of one stretch of a program that loaded the library itself. Afterwards, CUPTI is free for others.
#pragma once

#include <memory>
#include <optional>

#include "inject/watchdog.h"

namespace dramlens::inject {

class Attachment {
 public:
  // The profile goes to settings.output/`run`. Throws a Problem, and has then given everything back.
  static std::unique_ptr<Attachment> begin(config::Settings settings, const std::string& run);
  // Completes the profile, and makes no report.
  static void end(std::unique_ptr<Attachment> attachment);

  // For settings that do not profile from the start.
  void start_recording();
  // A bounded wait.
  bool has_work_ended();
  // A forked child has none of its threads, and must leave it alone.
  bool is_of_this_process() const;

 private:
  Attachment(config::Settings settings, const Process& process);

  void connect();
  void leave_gpus();

  const config::Settings m_settings;
  const int64_t m_pid;
  record::Store m_store;
  collectors::ActivityTracing m_activity;
  record::GateProgress m_progress;
  collectors::ProgramGate m_gate;
  ProfileOutput m_output;
  std::optional<Watchdog> m_watchdog;
  bool m_holds_cupti = false;
};

}  // namespace dramlens::inject
