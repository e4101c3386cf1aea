// --mode instrument in one context: patches a few launches of each shape, one at a time, and times the others.
// Patching and unpatching may wait for the GPU, so both are done only once a query has shown it idle.
#pragma once

#include <chrono>
#include <set>

#include "collectors/cuda/context_gpu.h"
#include "collectors/cuda/kernel_launch.h"
#include "collectors/sanitizer/device_log.h"
#include "collectors/sanitizer/event_times.h"
#include "collectors/sanitizer/sanitizer.h"
#include "record/patch/patch_schedule.h"
#include "record/patch/patched_launches.h"

namespace dramlens::collectors {

// What the contexts of a process share. The gate guards it.
struct PatchingState {
  explicit PatchingState(record::Recorder& recorder) : launches(recorder) {}

  record::PatchSchedule schedule;
  record::PatchedLaunches launches;
  record::TensorMaps tensor_maps;
  uint64_t timed_calls = 0;
};

// The gate guards all of it but `begin_call` and `end_call`.
class LaunchPatcher {
 public:
  struct Flight;
  // What is to be done around one call.
  struct Plan {
    std::shared_ptr<Flight> patched;
    std::optional<EventTimes::Pair> events;
  };

  LaunchPatcher(const Services& services, PatchingState& shared, CUcontext context, const Device& device,
                OutstandingWork& outstanding);

  // Before any work that changes memory. `launch` is null unless it is a profiled kernel with known arguments.
  Plan before(const record::Work& work, const KernelLaunch* launch, bool has_new_shape);
  // Just before and just after the driver's call, on its thread.
  static void begin_call(Plan& plan, CUstream stream);
  void end_call(Plan plan, CUstream stream, const record::LaunchTimes::Call& call, bool succeeded);

  // Reads the patched launch's log and unpatches its module, if it has ended or, with `waits`, soon does.
  void land(bool waits);
  // From the watchdog. It never waits.
  void tick();
  // A graph that is made of a patched kernel may keep pointing to the patches.
  void keep_patched_module();
  // Before an allocation by the program.
  void make_room(uint64_t bytes);
  // Delivers what it can, and frees the log. False while a patched launch is still running.
  bool finish(bool waits);
  void context_was_destroyed();

 private:
  bool await_idle(bool waits);
  const char* obstacle_to(const KernelLaunch& launch);
  bool prepare_log();
  std::shared_ptr<Flight> take_off(const record::Work& work, const KernelLaunch& launch);
  void collect_times();
  void collect_ended_times();
  record::LaunchLog read_log(Flight& flight);
  void guarded(const std::function<void()>& action);

  Services m_services;
  PatchingState& m_shared;
  CUcontext m_context;
  const Device& m_device;
  OutstandingWork& m_outstanding;
  EventTimes m_times;
  std::optional<DeviceLog> m_log;
  std::shared_ptr<Flight> m_flight;
  std::set<CUmodule> m_kept_patched;
  std::map<CUstream, uint32_t> m_stream_numbers;
  std::chrono::steady_clock::time_point m_waits_again;
  bool m_has_failed = false;
};

}  // namespace dramlens::collectors
