#include "tests/fakes/machine/work.h"

#include <pthread.h>

#include <algorithm>
#include <thread>

#include "tests/fakes/machine/code.h"
#include "tests/fakes/machine/transfers.h"

namespace fake {
namespace {

constexpr int64_t least_duration_ns = 2000;

bool run_kernel(const Work& work, const KernelLaunch& launch) {
  const CUfunc_st& function = *launch.shape.func;
  if (function.module->is_unloaded) fail("the kernel " + function.name + " ran after its module was unloaded");
  const auto window = launch.attributes.find(CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW);
  Sms sms({.context = work.stream->context,
           .module = function.module,
           .blocks_in_x = launch.shape.gridDimX,
           .window = window != launch.attributes.end() ? window->second.accessPolicyWindow : CUaccessPolicyWindow{},
           // With CUPTI 13.0, the counters from patched code read zero while tracing is on, and inside a graph.
           .counts_threads_bytes = !work.is_traced && work.graph_node == 0,
           .running_ns = now_ns() - work.start_ns,
           .logged_launch = launch.patch_data != 0 ? &launch : nullptr});
  return function.twin->run(sms, launch.arguments.data());
}

// On a thread of the driver's, since the function may wait for one of the program's.
bool run_host_call(Work& work, const HostCall& call) {
  if (!work.host_call_has_returned) {
    work.host_call_has_returned = std::make_shared<std::atomic<bool>>(false);
    std::thread thread([call, has_returned = work.host_call_has_returned] {
      call.fn(call.userData);
      *has_returned = true;
    });
    pthread_setname_np(thread.native_handle(), "cuda-host-call");
    thread.detach();
  }
  return *work.host_call_has_returned;
}

bool run_operation(Work& work) {
  const Operation& operation = work.operation;
  if (const auto* launch = std::get_if<KernelLaunch>(&operation)) return run_kernel(work, *launch);
  if (const auto* call = std::get_if<HostCall>(&operation)) return run_host_call(work, *call);
  if (const auto* wait = std::get_if<Wait>(&operation)) return wait->is_over();
  if (const auto* copy = std::get_if<Copy>(&operation)) run_copy(work.stream->context, *copy);
  if (const auto* set = std::get_if<Memset>(&operation)) run_memset(work.stream->context, *set);
  if (const auto* marker = std::get_if<Marker>(&operation); marker != nullptr && marker->when_reached) {
    marker->when_reached();
  }
  return true;
}

bool run_or_fault(Work& work) {
  CUcontext context = work.stream->context;
  try {
    return context->fault != CUDA_SUCCESS || run_operation(work);
  } catch (const IllegalAddress& illegal) {
    if (work.caller.is_tool) fail("the tool touched unallocated memory at " + std::to_string(illegal.address));
    context->fault = CUDA_ERROR_ILLEGAL_ADDRESS;
    return true;
  }
}

// Half of the peak, so that write-backs of earlier work's lines cannot take it over the peak.
int64_t duration_ns(const Gpu& gpu, const Tallies& traffic) {
  const uint64_t of_sms = traffic[Tally::l2_reads] + traffic[Tally::l2_writes];
  const uint64_t bytes = of_sms != 0 ? of_sms : traffic[Tally::dram_read] + traffic[Tally::dram_write];
  return least_duration_ns + static_cast<int64_t>(2 * bytes / gpu.model.peak_bytes_a_ns());
}

}  // namespace

void execute(Work& work) {
  Gpu& gpu = *work.stream->context->gpu;
  const int64_t resumed_ns = std::max(now_ns(), gpu.busy_until_ns);
  if (work.start_ns == 0) work.start_ns = resumed_ns;
  const Tallies before = gpu.tallies;
  if (!run_or_fault(work)) return;
  // A marker is reached as soon as the work before it ends, however long the host took to act that out.
  const bool is_marker = std::holds_alternative<Marker>(work.operation);
  work.end_ns = is_marker ? std::max(work.enqueued_ns, gpu.busy_until_ns) : resumed_ns;
  gpu.prompt_until_ns = std::max(gpu.prompt_until_ns, work.enqueued_ns);
  // Events must agree with the records, if there are any.
  work.event_ns = trace().kinds.kernels ? work.end_ns : gpu.prompt_until_ns;
  if (is_marker) return;

  const Tallies traffic = gpu.tallies - before;
  gpu.busy_until_ns = work.end_ns += duration_ns(gpu, traffic);
  gpu.prompt_until_ns += work.end_ns - work.start_ns;
  gpu.tallies[Tally::busy_ns] += work.end_ns - work.start_ns;
  if (std::holds_alternative<KernelLaunch>(work.operation) && !work.caller.is_tool)
    ++gpu.tallies[Tally::kernels_of_program];
  if (gpu.bursts) gpu.bursts->push_back({resumed_ns, work.end_ns, traffic});
}

Trace& trace() {
  static auto& only = *new Trace();
  return only;
}

}  // namespace fake
