#include "tests/fakes/machine/capture.h"

#include <algorithm>

#include "tests/fakes/machine/graph.h"
#include "tests/fakes/machine/queue.h"

namespace fake {
namespace {

std::set<std::shared_ptr<Capture>>& captures() {
  static auto& under_way = *new std::set<std::shared_ptr<Capture>>();
  return under_way;
}

[[noreturn]] void spoil(const std::string& cause) {
  fail("a stream capture was spoilt by " + cause);
}

}  // namespace

void begin_capture(CUstream stream, CUstreamCaptureMode mode) {
  require(stream != stream->context->legacy_stream, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  require(!stream->end.capture, CUDA_ERROR_ILLEGAL_STATE);
  stream->end.capture = std::make_shared<Capture>(Capture{stream, create_graph(), mode, thread_number()});
  captures().insert(stream->end.capture);
}

CUgraph end_capture(CUstream stream) {
  const std::shared_ptr<Capture> capture = stream->end.capture;
  require(capture != nullptr, CUDA_ERROR_ILLEGAL_STATE);
  require(capture->origin == stream, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
  for (CUstream_st& joined : stream->context->streams) {
    if (joined.end.capture == capture) joined.end = {joined.end.work};
  }
  captures().erase(capture);
  return capture->graph;
}

CUstreamCaptureMode& capture_mode_of_thread() {
  thread_local CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
  return mode;
}

void submit(CUstream stream, CUgraphNodeType type, Operation operation) {
  Position& end = stream->end;
  if (!end.capture) return enqueue(stream, std::move(operation));
  if (caller().is_tool) spoil("the tool's work in the captured stream");
  end.nodes = {
      add_node(end.capture->graph, {.type = type, .operation = std::move(operation), .dependencies = end.nodes})};
}

void check_unsafe_call(const std::string& call) {
  const CUstreamCaptureMode mode = capture_mode_of_thread();
  for (const auto& capture : captures()) {
    const bool is_own = capture->thread == thread_number() && capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED;
    const bool is_global = mode == CU_STREAM_CAPTURE_MODE_GLOBAL && capture->mode == CU_STREAM_CAPTURE_MODE_GLOBAL;
    if (mode != CU_STREAM_CAPTURE_MODE_RELAXED && (is_own || is_global)) spoil(call);
  }
}

void check_not_captured(const Position& position, const std::string& call) {
  if (captures().contains(position.capture)) spoil(call);
  check_unsafe_call(call);
}

bool is_held_up_by_capture(CUstream stream) {
  const auto is_in_the_way = [](const CUstream_st& other) { return other.is_blocking && other.end.capture; };
  return stream == stream->context->legacy_stream && std::ranges::any_of(stream->context->streams, is_in_the_way);
}

void check_use_of_stream(CUstream stream) {
  if (is_held_up_by_capture(stream)) spoil("a use of the legacy stream");
}

void check_barrier(CUcontext context, const std::string& call) {
  for (const auto& capture : captures()) {
    if (capture->origin->context == context) spoil(call);
  }
}

}  // namespace fake
