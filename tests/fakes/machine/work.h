// An operation that has been enqueued.
#pragma once

#include <atomic>

#include "tests/fakes/machine/context.h"
#include "tests/fakes/machine/operation.h"
#include "tests/fakes/machine/tool.h"

namespace fake {

struct Work {
  Operation operation;
  CUstream stream;
  Caller caller;
  uint64_t graph_node = 0;  // as cuptiGetGraphNodeId gives it; 0 outside graphs
  bool is_traced = false;
  std::vector<std::shared_ptr<Work>> after;

  int64_t enqueued_ns = now_ns();
  int64_t start_ns = 0;
  int64_t end_ns = 0;
  int64_t event_ns = 0;  // what an event says of a marker
  std::shared_ptr<std::atomic<bool>> host_call_has_returned;

  bool is_done() const { return end_ns != 0; }
};

// Runs it as far as it gets without waiting.
void execute(Work& work);

struct TracedKinds {
  bool kernels = false;
  bool copies = false;
  bool memsets = false;
};

struct Trace {
  TracedKinds kinds;
  std::vector<std::shared_ptr<const Work>> finished;  // whose records CUPTI has yet to deliver
};
Trace& trace();

}  // namespace fake
