// Streams, events, and the work that only orders other work.
#include <algorithm>
#include <utility>

#include "tests/fakes/driver/call.h"
#include "tests/fakes/machine/capture.h"
#include "tests/fakes/machine/queue.h"
#include "tests/fakes/machine/sms.h"

using namespace fake;

namespace {

CUevent_st& existing(CUevent event) {
  if (event == nullptr) throw Refusal{CUDA_ERROR_INVALID_HANDLE};
  if (event->is_destroyed) fail("an event was used after it was destroyed");
  return *event;
}

void report_state(const std::shared_ptr<Work>& work) {
  if (!work) return;
  const CUresult fault = work->stream->context->fault;
  require(fault == CUDA_SUCCESS, fault);
  require(work->is_done(), CUDA_ERROR_NOT_READY);
}

void query(const Position& position, const char* call) {
  check_not_captured(position, call);
  advance();
  report_state(position.work);
}

void synchronize(const Position& position, const char* call) {
  check_not_captured(position, call);
  const std::shared_ptr<Work> work = position.work;
  if (work && !work->is_done() && !work->caller.is_tool && caller().is_tool) {
    fail(std::string("the tool issued a barrier (") + call + ") for the program's outstanding work");
  }
  wait_for(work);
  report_state(work);
}

// cuda.h: waiting for a captured event brings the stream into that capture.
void join_capture(Position& end, const Position& recorded) {
  end.capture = recorded.capture;
  for (CUgraphNode node : recorded.nodes) {
    if (std::ranges::count(end.nodes, node) == 0) end.nodes.push_back(node);
  }
}

}  // namespace

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return DRIVER_CALL(cuStreamCreate, stream,
                     flags)([&] { *stream = create_stream(current_context(), (flags & CU_STREAM_NON_BLOCKING) == 0); });
}

// cuda.h: it returns at once, and the stream's work goes on.
CUresult cuStreamDestroy_v2(CUstream stream) {
  return DRIVER_CALL(cuStreamDestroy_v2, stream)([&] { resolve(stream)->is_destroyed = true; });
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) {
  return DRIVER_CALL(cuStreamGetCtx, stream, context)([&] { *context = resolve(stream)->context; });
}

CUresult cuStreamQuery(CUstream stream) {
  return DRIVER_CALL(cuStreamQuery, stream)([&] {
    check_use_of_stream(resolve(stream));
    query(resolve(stream)->end, "cuStreamQuery");
  });
}

CUresult cuStreamSynchronize(CUstream stream) {
  return DRIVER_CALL(cuStreamSynchronize, stream)([&] {
    check_use_of_stream(resolve(stream));
    synchronize(resolve(stream)->end, "cuStreamSynchronize");
  });
}

CUresult cuStreamSetAttribute(CUstream stream, CUstreamAttrID attribute, const CUstreamAttrValue* value) {
  return DRIVER_CALL(cuStreamSetAttribute, stream, attribute, value)([&] {
    if (attribute != CU_STREAM_ATTRIBUTE_ACCESS_POLICY_WINDOW) fail("this stream attribute is not modelled");
    resolve(stream)->window = value->accessPolicyWindow;
  });
}

CUresult cuStreamGetAttribute(CUstream stream, CUstreamAttrID attribute, CUstreamAttrValue* value) {
  return DRIVER_CALL(cuStreamGetAttribute, stream, attribute, value)([&] {
    if (attribute != CU_STREAM_ATTRIBUTE_ACCESS_POLICY_WINDOW) fail("this stream attribute is not modelled");
    value->accessPolicyWindow = resolve(stream)->window;
  });
}

CUresult cuStreamBeginCapture_v2(CUstream stream, CUstreamCaptureMode mode) {
  return DRIVER_CALL(cuStreamBeginCapture_v2, stream, mode)([&] { begin_capture(resolve(stream), mode); });
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  return DRIVER_CALL(cuStreamEndCapture, stream, graph)([&] { *graph = end_capture(resolve(stream)); });
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  return DRIVER_CALL(cuStreamIsCapturing, stream, status)([&] {
    require(!is_held_up_by_capture(resolve(stream)), CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    *status = resolve(stream)->end.capture ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
  });
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  return DRIVER_CALL(cuThreadExchangeStreamCaptureMode, mode)([&] { std::swap(*mode, capture_mode_of_thread()); });
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return DRIVER_CALL(cuEventCreate, event, flags)([&] { *event = &current_context()->events.emplace_back(); });
}

CUresult cuEventDestroy_v2(CUevent event) {
  return DRIVER_CALL(cuEventDestroy_v2, event)([&] { existing(event) = {.is_destroyed = true}; });
}

CUresult cuEventRecord(CUevent event, CUstream handle) {
  return DRIVER_CALL(cuEventRecord, event, handle)([&] {
    CUstream stream = resolve(handle);
    if (!stream->end.capture) enqueue(stream, Marker{});
    existing(event).recorded = stream->end;
  });
}

CUresult cuEventQuery(CUevent event) {
  return DRIVER_CALL(cuEventQuery, event)([&] { query(existing(event).recorded, "cuEventQuery"); });
}

CUresult cuEventSynchronize(CUevent event) {
  return DRIVER_CALL(cuEventSynchronize, event)([&] { synchronize(existing(event).recorded, "cuEventSynchronize"); });
}

CUresult cuEventElapsedTime_v2(float* milliseconds, CUevent start, CUevent end) {
  return DRIVER_CALL(cuEventElapsedTime_v2, milliseconds, start, end)([&] {
    for (CUevent event : {start, end}) {
      require(existing(event).recorded.work != nullptr, CUDA_ERROR_INVALID_HANDLE);
      query(event->recorded, "cuEventElapsedTime");
    }
    *milliseconds = static_cast<float>(end->recorded.work->event_ns - start->recorded.work->event_ns) / 1e6F;
  });
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  return DRIVER_CALL(cuStreamWaitEvent, stream, event, flags)([&] {
    const Position& recorded = existing(event).recorded;
    if (recorded.capture) return join_capture(resolve(stream)->end, recorded);
    enqueue(resolve(stream), Marker{}, 0, recorded.work);
  });
}

CUresult cuStreamWaitValue32_v2(CUstream handle, CUdeviceptr address, cuuint32_t value, unsigned flags) {
  return DRIVER_CALL(cuStreamWaitValue32_v2, handle, address, value, flags)([&] {
    if (flags != CU_STREAM_WAIT_VALUE_EQ) fail("only waits for an equal value are modelled");
    CUstream stream = resolve(handle);
    submit(stream, CU_GRAPH_NODE_TYPE_BATCH_MEM_OP,
           Wait{[=] { return Sms({stream->context}).poll(address) == value; }});
  });
}

CUresult cuStreamWriteValue32_v2(CUstream handle, CUdeviceptr address, cuuint32_t value, unsigned flags) {
  return DRIVER_CALL(cuStreamWriteValue32_v2, handle, address, value, flags)([&] {
    CUstream stream = resolve(handle);
    const auto write = [=] {
      Sms({stream->context}).store<uint32_t>(address)[0] = value;
      return true;
    };
    submit(stream, CU_GRAPH_NODE_TYPE_BATCH_MEM_OP, Wait{write});
  });
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void* user_data) {
  return DRIVER_CALL(cuLaunchHostFunc, stream, function, user_data)([&] {
    submit(resolve(stream), CU_GRAPH_NODE_TYPE_HOST, HostCall{function, user_data});
  });
}

// cuda.h: all later work in the context waits for the event, which may be another context's.
CUresult cuCtxWaitEvent(CUcontext context, CUevent event) {
  return DRIVER_CALL(cuCtxWaitEvent, context, event)([&] {
    CUstream waiting = create_stream(context, false);
    enqueue(waiting, Wait{[] { return true; }}, 0, existing(event).recorded.work);
    context->awaited = waiting->end.work;
  });
}
