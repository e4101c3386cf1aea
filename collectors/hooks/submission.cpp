#include "collectors/hooks/submission.h"

namespace dramlens::collectors {
namespace {

CUcontext context_of(const Call& call, CUstream stream) {
  const bool is_default = stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
  CUcontext context = call.data.context;
  if (!is_default && (context == nullptr || call.session.contexts.size() > 1))
    driver().cuStreamGetCtx(stream, &context);
  return context;
}

record::LaunchTimes::Call timed_call(const Call& call, const Submission& work) {
  return {call.data.correlationId, work.context->device.id, work.shape, work.nvtx, work.kind};
}

}  // namespace

bool is_capturing(const inject::Session& session, CUstream stream) {
  // The legacy stream cannot be captured, and asking about it during a capture is an error.
  if (session.program.captures == 0 || stream == CU_STREAM_LEGACY) return false;
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  return driver().cuStreamIsCapturing(stream, &status) != CUDA_SUCCESS || status != CU_STREAM_CAPTURE_STATUS_NONE;
}

bool Submission::is_in_scope(inject::Session& session) {
  if (!session.profiles(context->device)) return false;
  const NvtxPlace place = nvtx_place(session.settings.nvtx, session.recorder);
  nvtx = place.path;
  return place.is_admitted;
}

void begin_submission(const Call& call, CUstream stream, std::unique_ptr<Submission> submission) {
  *call.data.correlationData = 0;
  inject::Session& session = call.session;
  const auto gate = call.enter_gate();
  Submission& work = *submission;
  work.context = is_capturing(session, stream) ? nullptr : session.context(context_of(call, stream));
  if (!work.context) return;
  work.cuda_stream = stream;
  work.stream = reinterpret_cast<uint64_t>(stream);

  if (!work.is_passive) {
    work.identify(session);
    session.prepare(*work.context, work.shape != 0);
    work.context->direct([&](record::LaunchScheduler& scheduler) { work.ticket = scheduler.before(work); });
    if (work.ticket.needs_after) inject::Session::settle_when_thread_ends();
    if (work.shape != 0) session.times.count(timed_call(call, work));
    if (work.shape != 0) work.count_parts(session);
  }
  work.context->outstanding.begin_call(stream);
  *call.data.correlationData = reinterpret_cast<uint64_t>(submission.release());
}

void end_submission(const Call& call) {
  const std::unique_ptr<Submission> submission(reinterpret_cast<Submission*>(*call.data.correlationData));
  if (!submission) return;
  Submission& work = *submission;
  work.conclude();
  // Before the gate: its holder may be waiting for this very call to end.
  work.context->outstanding.end_call(work.cuda_stream);
  const bool succeeded = call.has_succeeded();
  if (!succeeded && work.shape != 0) call.session.times.uncount(timed_call(call, work));
  // A copy that has returned may well have ended, and a range left open gathers background traffic.
  const bool may_have_ended = work.kind == WorkKind::copy_to_host && work.ticket.range != 0;
  if (succeeded && !work.ticket.needs_after && !may_have_ended) return;
  const auto gate = call.enter_gate();
  work.context->direct([&](record::LaunchScheduler& scheduler) {
    scheduler.after(work.ticket, work, succeeded);
    scheduler.poll();
  });
}

}  // namespace dramlens::collectors
