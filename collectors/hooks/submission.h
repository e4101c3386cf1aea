// The way of one piece of work through the two callbacks of the call that enqueues it.
#pragma once

#include "collectors/hooks/hooks.h"
#include "collectors/hooks/nvtx_hooks.h"

namespace dramlens::collectors {

// Made on entry, inside the gate. Derived classes say what the work is.
class Submission : public record::Work {
 public:
  std::shared_ptr<Context> context;
  CUstream cuda_stream = nullptr;
  Id nvtx = 0;
  // It changes no memory, so it may overlap anything. It only keeps its stream busy.
  bool is_passive = false;
  record::LaunchScheduler::Ticket ticket;

  // Sets the shape, if the work is profiled.
  virtual void identify(inject::Session& /*session*/) {}
  // Once it is known whether activity records will come for it.
  virtual void count_parts(inject::Session& /*session*/) {}
  // After the call, whatever its result.
  virtual void conclude() {}

 protected:
  // Whether the device and NVTX filters let it through. Sets `nvtx`.
  bool is_in_scope(inject::Session& session);
};

void begin_submission(const Call& call, CUstream stream, std::unique_ptr<Submission> submission);
void end_submission(const Call& call);

// For both callbacks of a call. `make` returns the Submission.
template <class Make>
void submit(const Call& call, CUstream stream, Make&& make) {
  call.is_entry() ? begin_submission(call, call.resolve(stream), make()) : end_submission(call);
}

// Inside the gate.
bool is_capturing(const inject::Session& session, CUstream stream);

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

// Hooks for calls whose work is never profiled.
inline constexpr auto unprofiled_work = [](const Call& call, const auto& parameters) {
  submit(call, stream_of(parameters), [] { return std::make_unique<Submission>(); });
};
inline constexpr auto passive_work = [](const Call& call, const auto& parameters) {
  submit(call, stream_of(parameters), [] {
    auto submission = std::make_unique<Submission>();
    submission->is_passive = true;
    return submission;
  });
};

}  // namespace dramlens::collectors
