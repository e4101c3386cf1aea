#include "collectors/hooks/submission.h"

#include <utility>

#include "base/never_destroy.h"

namespace dramlens::collectors {
namespace {

// The captured call that this thread is in.
thread_local const Submission* capturing = nullptr;
// That of the call that this thread is in, captured or not.
thread_local Submission* open_submission = nullptr;

void hand_to_exit(const Call& call, std::unique_ptr<Submission> submission) {
  open_submission = submission.release();
  call.memo() = reinterpret_cast<uint64_t>(open_submission);
}

CUcontext context_of(const Program& program, const Call& call, CUstream stream) {
  const bool is_default = stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
  CUcontext context = call.data.context;
  if (!is_default && (context == nullptr || program.contexts.size() > 1)) driver().cuStreamGetCtx(stream, &context);
  return context;
}

record::LaunchTimes::Call timed_call(const Call& call, const Submission& work) {
  return {.correlation = call.data.correlationId,
          .device = work.context->device.id,
          .shape = work.shape,
          .nvtx = work.nvtx,
          .sequence = work.sequence,
          .scope = work.scope,
          .kind = work.kind,
          .is_timed_whole = work.stopwatch.has_value(),
          .is_in_range = work.ticket.range != 0};
}

// CUPTI makes static objects during a context's first ranges, and the recording must end before exit() destroys them.
void outlast_first_use(const Program& program, const Submission& work) {
  if (work.ticket.range == 1 || work.ticket.range == 2) program.renew_exit_handler();
}

void schedule(Program& program, Submission& work) {
  Context& context = *work.context;
  const uint64_t headroom = work.launch_allocation > context.largest_launch_allocation ? work.launch_allocation : 0;
  if (headroom != 0) {
    context.largest_launch_allocation = headroom;
    program.make_room(headroom);
  }
  context.schedule([&](record::LaunchScheduler& scheduler) {
    context.gpu().set_headroom(headroom);
    work.ticket = scheduler.before(work);
    context.gpu().set_headroom(0);
  });
  outlast_first_use(program, work);
  if (const char* reason = program.reason_for_timing_only(); reason != nullptr && work.has_new_shape) {
    program.store.recorder.set_unstudied_reason(work.shape, reason);
  }
}

void plan_patching(Program& program, Submission& work) {
  Context& context = *work.context;
  const bool is_known_kernel = work.kind == WorkKind::kernel && work.can_be_studied && program.may_patch(context);
  work.patch_plan =
      context.patcher->before(work, is_known_kernel ? &context.entering_launch : nullptr, work.has_new_shape);
}

}  // namespace

bool is_capturing(const Program& program, CUstream stream) {
  // The legacy stream cannot be captured, and asking about it during a capture is an error.
  if (program.state.captures == 0 || stream == CU_STREAM_LEGACY) return false;
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  return driver().cuStreamIsCapturing(stream, &status) != CUDA_SUCCESS || status != CU_STREAM_CAPTURE_STATUS_NONE;
}

bool Submission::is_in_scope(Program& program) {
  if (context->device.id == 0) return false;
  const record::NvtxPlace place = record::nvtx_place(program.settings.nvtx, program.store.recorder,
                                                     program.state.left_out, program.store.scopes.forward_ranges());
  nvtx = place.path;
  return place.is_admitted;
}

void submit(Program& program, const Call& call, CUstream stream, std::unique_ptr<Submission> submission) {
  stream = call.resolve(stream);
  Submission& work = *submission;
  if (is_capturing(program, stream)) {
    if (Context* context = program.known_context(call.data.context)) work.identify_captured(*context);
    return hand_to_exit(call, std::move(submission));
  }
  work.context = program.context(context_of(program, call, stream));
  if (!work.context) return;
  work.cuda_stream = stream;
  work.stream = reinterpret_cast<uint64_t>(stream);

  if (!work.is_passive) {
    work.scope = call.where.scope;
    work.identify(program);
    if (work.shape != 0) work.sequence = ++program.profiled_calls;
    program.has_timed_graph |= work.shape != 0 && work.kind == WorkKind::graph;
    const auto foretold =
        work.shape != 0 ? program.follow_routine({work.code, work.shape, work.nvtx, call.where}) : std::nullopt;
    if (foretold) {
      work.is_routine = true;
      work.scope = foretold->scope;
      work.nvtx = foretold->nvtx;
    }
    program.prepare(*work.context, work.shape != 0);
    schedule(program, work);
    if (foretold) {
      work.is_counted = !foretold->is_timed && work.ticket.range == 0 && !program.has_timed_graph;
      if (work.is_counted) program.store.recorder.count_routine(timed_call(call, work).launch(), foretold->timed_shape);
      program.set_timing(!work.is_counted);
    }
    if (work.context->patcher) plan_patching(program, work);
    if (work.shape != 0 && work.has_unseen_work && program.is_timing() && !program.state.is_off_limits()) {
      const CurrentContext current(work.context->handle);
      work.stopwatch = work.context->stopwatches.start(stream);
    }
    if (work.shape != 0 && !work.is_counted) work.count_parts(program);
  }
  work.context->outstanding.begin_call(stream);
  hand_to_exit(call, std::move(submission));
}

void submit_unprofiled(Program& program, const Call& call, CUstream stream) {
  program.context(call.data.context);
  if (program.contexts.size() > 1) program.forbid_replay("the program may change one context's memory from another");
  submit(program, call, stream, std::make_unique<Submission>());
}

void submit_passive(Program& program, const Call& call, CUstream stream) {
  auto submission = std::make_unique<Submission>();
  submission->is_passive = true;
  submit(program, call, stream, std::move(submission));
}

void place_submission(record::Store& store, const Call& call, Submission& work) {
  const bool has_scopes = store.scopes.is_on();
  if (!work.context) {
    if (!has_scopes || work.is_passive) return;
    work.origin = std::make_shared<const record::NodeOrigin>(
        record::NodeOrigin{work.scope, store.tensors.accesses(work.pointers())});
    capturing = &work;
    return;
  }
  if (work.has_new_shape) store.recorder.set_scope(work.shape, has_scopes ? work.scope : store.scopes.native.here());
  const record::LaunchTimes::Call timed = timed_call(call, work);
  const bool wants_accesses = work.shape != 0 && !work.is_counted && store.times.count(timed);
  if (wants_accesses && has_scopes && !work.is_routine && work.kind != WorkKind::graph) {
    store.recorder.add_accesses(timed.launch(), store.tensors.accesses(work.pointers()));
  } else if (!work.is_passive) {
    store.tensors.note_unseen_use();
  }
}

void note_graph_node(record::Store& store, CUgraphNode node, CUgraphNode original) {
  if (!store.scopes.is_on()) return;
  std::shared_ptr<const record::NodeOrigin> origin = capturing != nullptr ? capturing->origin : nullptr;
  // XLA adds nodes one by one, without a capture.
  if (const Id traced = original == nullptr && !origin ? store.scopes.xla.of_new_node() : 0)
    origin = std::make_shared<const record::NodeOrigin>(record::NodeOrigin{traced});
  if (original == nullptr && !origin) return;
  const auto id_of = [](CUgraphNode handle) {
    uint64_t id = 0;
    cupti().cuptiGetGraphNodeId(handle, &id);
    return id;
  };
  record::NodeOrigins& origins = store.times.node_origins;
  origins.set(id_of(node), original != nullptr ? origins.find(id_of(original)) : origin);
}

Submission* submission_of(const Call& call) {
  return reinterpret_cast<Submission*>(call.memo());
}

std::unique_ptr<Submission> conclude_submission(record::Store& store, const Call& call) {
  std::unique_ptr<Submission> work(submission_of(call));
  if (!work) return nullptr;
  call.memo() = 0;
  capturing = open_submission = nullptr;
  if (!work->context) return nullptr;
  work->conclude();
  const bool succeeded = call.has_succeeded();
  if (LaunchPatcher* patcher = work->context->patcher.get()) {
    patcher->end_call(std::move(work->patch_plan), work->cuda_stream, timed_call(call, *work), succeeded);
  }
  if (succeeded && work->stopwatch) {
    const record::LaunchTimes::Call timed = timed_call(call, *work);
    work->context->stopwatches.stop(std::move(*work->stopwatch), work->cuda_stream, timed);
  }
  work->context->outstanding.end_call(work->cuda_stream);
  if (!succeeded && work->shape != 0) store.times.uncount(timed_call(call, *work));
  // A copy that has returned may well have ended, and a range left open gathers background traffic.
  const bool may_have_ended = work->kind == WorkKind::copy_to_host && work->ticket.range != 0;
  if (succeeded && !work->ticket.needs_after && !may_have_ended) work.reset();
  return work;
}

void abandon_submission() {
  if (open_submission != nullptr) never_destroy(std::unique_ptr<Submission>(std::exchange(open_submission, nullptr)));
}

void follow_submission(Program& program, Submission& work, bool succeeded) {
  work.context->schedule([&](record::LaunchScheduler& scheduler) {
    scheduler.after(work.ticket, work, succeeded);
    scheduler.poll();
  });
  outlast_first_use(program, work);
}

}  // namespace dramlens::collectors
