// The calls that concern a context as a whole: its end, its streams and code, and waiting for it.
#include <utility>

#include "collectors/hooks/submission.h"

namespace dramlens::collectors {
namespace {

thread_local CUcontext destroyed_in_this_call = nullptr;

void forget_destroyed_context(inject::Session& session) {
  CUcontext handle = std::exchange(destroyed_in_this_call, nullptr);
  if (handle == nullptr) return;
  session.program.memory.remove_if(
      [handle](const record::Allocation& allocation) { return allocation.context == handle; });
  const auto found = session.contexts.find(handle);
  if (found == session.contexts.end()) return;
  found->second->was_destroyed();
  --session.program.contexts[found->second->device.ordinal];
  session.contexts.erase(found);
}

constexpr auto destroy_context = [](const Call& call, const auto& p) {
  const auto gate = call.enter_gate();
  if (!call.is_entry()) return forget_destroyed_context(call.session);
  const auto found = call.session.contexts.find(p.ctx);
  if (found != call.session.contexts.end()) call.session.leave_device(found->second->device.ordinal);
};

constexpr auto reset_primary_context = [](const Call& call, const auto& p) {
  const auto gate = call.enter_gate();
  if (call.is_entry()) return call.session.leave_device(p.dev);
  // Whether a pool or a mapping is still usable afterwards cannot be told.
  record::ProgramState& program = call.session.program;
  const auto is_of_no_context = [&](const record::Allocation& allocation) {
    return allocation.is_of_whole_device(p.dev);
  };
  if (program.memory.has(is_of_no_context)) program.add_hazard("pooled or mapped memory outlived a device reset");
  program.memory.remove_if(is_of_no_context);
  forget_destroyed_context(call.session);
};

constexpr auto release_primary_context = [](const Call& call, const auto& p) {
  const auto gate = call.enter_gate();
  if (!call.is_entry()) return forget_destroyed_context(call.session);
  unsigned& users = call.session.program.primary_context_users[p.dev];
  if (users <= 1) call.session.leave_device(p.dev);
  users -= users != 0 ? 1 : 0;
};

// cuInit loads this library, and so has no callback at its end. Programs make one of these calls next.
void after_initializing(const Call& call) {
  if (call.is_entry()) return;
  const auto gate = call.enter_gate();
  call.session.program.threads.tools_have_started_threads();
}

void create_context(const Call& call) {
  const auto gate = call.enter_gate();
  record::ProgramThreads& threads = call.session.program.threads;
  call.is_entry() ? threads.tools_may_start_threads() : threads.tools_have_started_threads();
}

void retain_primary_context(const Call& call, const cuDevicePrimaryCtxRetain_params& p) {
  create_context(call);
  if (!call.has_succeeded()) return;
  const auto gate = call.enter_gate();
  ++call.session.program.primary_context_users[p.dev];
}

void create_green_context(const Call& call, const cuGreenCtxCreate_params& p) {
  if (!call.is_entry() || call.session.settings.mode == config::Mode::sample) return;
  const auto gate = call.enter_gate();
  call.session.give_up_device(p.dev, "counters-unsupported",
                              "CUPTI cannot count launches beside green contexts, so from here on they are only timed. "
                              "--mode sample measures them.");
}

void destroy_green_context(const Call& call, const cuGreenCtxDestroy_params& p) {
  if (!call.is_entry() || driver().cuCtxFromGreenCtx(&destroyed_in_this_call, p.hCtx) != CUDA_SUCCESS) return;
  const auto gate = call.enter_gate();
  forget_destroyed_context(call.session);
}

constexpr auto destroy_stream = [](const Call& call, const auto& p) {
  if (!call.is_entry()) return;
  const auto gate = call.enter_gate();
  for (const auto& [handle, context] : call.session.contexts) {
    const CurrentContext current(handle);
    context->outstanding.stream_will_be_destroyed(p.hStream);
  }
};

void set_stream_attribute(const Call& call, const cuStreamSetAttribute_params& p) {
  if (!call.has_succeeded() || p.attr != CU_STREAM_ATTRIBUTE_ACCESS_POLICY_WINDOW) return;
  const auto gate = call.enter_gate();
  call.session.program.has_stream_windows = true;
}

void reset_persisting_lines(const Call& call) {
  if (!call.is_entry()) return;
  const auto gate = call.enter_gate();
  call.session.settle();
  if (const auto context = call.session.context(call.data.context)) context->persisting_window.reset();
}

void unload_code(const Call& call) {
  if (!call.is_entry()) return;
  const auto gate = call.enter_gate();
  call.session.settle();
  for (const auto& [handle, context] : call.session.contexts) {
    const CurrentContext current(handle);
    context->kernels.code_will_be_unloaded();
  }
}

void after_waiting(const Call& call) {
  if (call.is_entry()) return;
  const auto gate = call.enter_gate();
  const auto found = call.session.contexts.find(call.data.context);
  if (found != call.session.contexts.end())
    found->second->direct([](record::LaunchScheduler& scheduler) { scheduler.poll(); });
}

HookTable::Hook switch_profiling(bool on) {
  return [on](const Call& call) {
    const auto gate = call.enter_gate();
    call.session.selection.set_switch(on);
  };
}

}  // namespace

void note_context_destroyed(CUcontext context) {
  destroyed_in_this_call = context;
}

void add_context_hooks(HookTable& table) {
  for (const char* name : {"cuDeviceGet", "cuDeviceGetCount"}) table.add(name, after_initializing);
  for (const char* name : {"cuCtxCreate_v2", "cuCtxCreate_v3", "cuCtxCreate_v4"}) table.add(name, create_context);
  DRAMLENS_HOOK(table, cuCtxDestroy, destroy_context);
  DRAMLENS_HOOK(table, cuCtxDestroy_v2, destroy_context);
  DRAMLENS_HOOK(table, cuDevicePrimaryCtxRetain, retain_primary_context);
  DRAMLENS_HOOK(table, cuDevicePrimaryCtxRelease, release_primary_context);
  DRAMLENS_HOOK(table, cuDevicePrimaryCtxRelease_v2, release_primary_context);
  DRAMLENS_HOOK(table, cuDevicePrimaryCtxReset, reset_primary_context);
  DRAMLENS_HOOK(table, cuDevicePrimaryCtxReset_v2, reset_primary_context);
  DRAMLENS_HOOK(table, cuGreenCtxCreate, create_green_context);
  DRAMLENS_HOOK(table, cuGreenCtxDestroy, destroy_green_context);
  DRAMLENS_HOOK(table, cuStreamDestroy, destroy_stream);
  DRAMLENS_HOOK(table, cuStreamDestroy_v2, destroy_stream);
  DRAMLENS_HOOK(table, cuStreamSetAttribute, set_stream_attribute);
  table.add("cuCtxResetPersistingL2Cache", reset_persisting_lines);
  table.add("cuCtxSetLimit", settle_before);
  table.add("cuModuleUnload", unload_code);
  table.add("cuLibraryUnload", unload_code);
  for (const char* name : {"cuCtxSynchronize", "cuCtxSynchronize_v2", "cuStreamSynchronize", "cuEventSynchronize"}) {
    table.add(name, after_waiting);
  }
  table.add("cuProfilerStart", switch_profiling(true));
  table.add("cuProfilerStop", switch_profiling(false));
}

}  // namespace dramlens::collectors
