#include "collectors/cuda/late_start.h"

#include "collectors/cuda/primary_context.h"
#include "collectors/cupti/cupti.h"

namespace dramlens::collectors {

std::vector<int> await_earlier_work() {
  if (driver().cuInit(0) != CUDA_SUCCESS) {
    throw Problem("no-gpu",
                  "CUDA finds no GPU that this process can use. Check nvidia-smi and CUDA_VISIBLE_DEVICES; a process "
                  "that was forked after its parent had used CUDA has none.");
  }
  CUcontext own = nullptr;
  check(driver().cuCtxGetCurrent(&own));
  if (own != nullptr) check(driver().cuCtxSynchronize());

  int count = 0;
  check(driver().cuDeviceGetCount(&count));
  std::vector<int> in_use;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    unsigned flags = 0;
    int is_active = 0;
    check(driver().cuDevicePrimaryCtxGetState(ordinal, &flags, &is_active));
    if (is_active == 0) continue;
    const PrimaryContext primary(ordinal);
    const CurrentContext current(primary.get());
    check(driver().cuCtxSynchronize());
    in_use.push_back(ordinal);
  }
  return in_use;
}

void allow_for_unseen_past(Program& program, const std::vector<int>& gpus_in_use) {
  record::ProgramState& state = program.state;
  state.came_late = true;
  state.has_stream_windows = true;
  state.add_hazard("dramlens did not see what the program had allocated before");
  for (const int ordinal : gpus_in_use) state.primary_context_users[ordinal] = 1;
}

void take_counters_now(Program& program) {
  // Another tool may have finalised CUPTI since the last time.
  auto params = DRAMLENS_PARAMS(Profiler_Initialize);
  check(cupti().cuptiProfilerInitialize(&params));
  CUcontext handle = nullptr;
  check(driver().cuCtxGetCurrent(&handle));
  const std::shared_ptr<Context> context = program.context(handle);
  if (!context || context->device.id == 0) return;
  program.prepare(*context, true);
  context->schedule(std::mem_fn(&record::LaunchScheduler::take_counters_now));
}

bool has_work_ended(Program& program) {
  for (const auto& [handle, context] : program.contexts) {
    context->await_last_work();
    if (!program.state.is_off_limits() && !context->is_idle()) return false;
  }
  return true;
}

}  // namespace dramlens::collectors
