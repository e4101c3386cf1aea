// Stream capture, and the calls that spoil it. The rules are those of cuThreadExchangeStreamCaptureMode in cuda.h.
// A valid program breaks none, so a spoilt capture fails the process.
#pragma once

#include "tests/fakes/machine/context.h"
#include "tests/fakes/machine/operation.h"

namespace fake {

struct Capture {
  CUstream origin;
  CUgraph graph;
  CUstreamCaptureMode mode;
  uint32_t thread;
};

void begin_capture(CUstream stream, CUstreamCaptureMode mode);
CUgraph end_capture(CUstream stream);
CUstreamCaptureMode& capture_mode_of_thread();

// Adds a node if the stream is being captured, and else enqueues.
void submit(CUstream stream, CUgraphNodeType type, Operation operation);

// For calls such as cuMemAlloc and the queries, which cuda.h calls potentially unsafe.
void check_unsafe_call(const std::string& call);
// For a query of, or a wait for, a stream or an event.
void check_not_captured(const Position& position, const std::string& call);
// The legacy stream cannot be used while a blocking stream of its context is captured.
bool is_held_up_by_capture(CUstream stream);
void check_use_of_stream(CUstream stream);
void check_barrier(CUcontext context, const std::string& call);

}  // namespace fake
