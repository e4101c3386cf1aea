// The way of one piece of work through the two callbacks of the call that enqueues it.
#pragma once

#include "collectors/hooks/hook_table.h"
#include "record/scopes/nvtx_ranges.h"

namespace dramlens::collectors {

// Made on entry, inside the gate. Derived classes say what the work is.
class Submission : public record::Work {
 public:
  std::shared_ptr<Context> context;  // null for work that is being captured
  CUstream cuda_stream = nullptr;
  Id nvtx = 0;
  uint64_t code = 0;
  bool has_new_shape = false;
  bool is_counted = false;         // already, as routine work that is not timed
  uint64_t launch_allocation = 0;  // what the driver may allocate for it
  // It changes no memory, so it may overlap anything. It only keeps its stream busy.
  bool is_passive = false;
  bool has_unseen_work = false;  // which CUPTI ties no records to
  std::optional<Stopwatches::Watch> stopwatch;
  LaunchPatcher::Plan patch_plan;
  std::shared_ptr<const record::NodeOrigin> origin;  // of captured work
  record::LaunchScheduler::Ticket ticket;

  // Sets the shape, if the work is profiled.
  virtual void identify(Program& /*program*/) {}
  // Once it is known whether activity records will come for it.
  virtual void count_parts(Program& /*program*/) {}
  // In place of `identify`, for work that is being captured.
  virtual void identify_captured(Context& /*context*/) {}
  // Outside the gate, before the call.
  virtual std::vector<record::Pointer> pointers() const { return {}; }
  // The kernel's handle, if it is one.
  virtual const void* function() const { return nullptr; }
  // After the call, whatever its result.
  virtual void conclude() {}

 protected:
  // Whether the device and NVTX filters let it through. Sets `nvtx`.
  bool is_in_scope(Program& program);
  // Sets `shape` and `family`. `describe` returns the Shape, and is called only for a new one.
  void take_shape(Program& program, const record::ShapeKey& key, auto&& describe) {
    const record::ShapeIds ids = program.store.shapes.find(key, [&] {
      has_new_shape = true;
      return describe();
    });
    code = key.code;
    shape = ids.shape;
    family = ids.family;
  }
};

// On entry, inside the gate.
void submit(Program& program, const Call& call, CUstream stream, std::unique_ptr<Submission> submission);
// On entry, after the gate: counts the work towards its scope, and notes the tensors that it points to.
void place_submission(record::Store& store, const Call& call, Submission& work);
// From CUPTI's resource callbacks, which come inside a driver call.
void note_graph_node(record::Store& store, CUgraphNode node, CUgraphNode original);
// Between the two callbacks. Null if there is none.
Submission* submission_of(const Call& call);
// On exit, outside the gate. Returns the work if follow_submission is needed too.
std::unique_ptr<Submission> conclude_submission(record::Store& store, const Call& call);
// In place of that, if the hooks have stopped since the call's entry.
void abandon_submission();
// On exit, inside the gate.
void follow_submission(Program& program, Submission& work, bool succeeded);

bool is_capturing(const Program& program, CUstream stream);

// The stream in a call's parameters. Synchronous calls have none, and use the default stream.
template <class Parameters>
CUstream stream_of(const Parameters& parameters) {
  if constexpr (requires { parameters.hStream; }) {
    return parameters.hStream;
  } else if constexpr (requires { parameters.stream; }) {
    return parameters.stream;
  } else {
    return nullptr;
  }
}

// It changes memory, but dramlens does not look at which.
void submit_unprofiled(Program& program, const Call& call, CUstream stream);
void submit_passive(Program& program, const Call& call, CUstream stream);

inline constexpr auto unprofiled_work = [](Program& program, const Call& call, const auto& parameters) {
  submit_unprofiled(program, call, stream_of(parameters));
};
inline constexpr auto passive_work = [](Program& program, const Call& call, const auto& parameters) {
  submit_passive(program, call, stream_of(parameters));
};

constexpr const char* crosses_contexts = "the program copies between peer GPUs or contexts, which a replay could undo";

}  // namespace dramlens::collectors
