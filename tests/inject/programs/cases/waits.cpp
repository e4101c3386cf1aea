// Work that waits for something that the program does only after a later call.
#include <cstdio>
#include <future>

#include "tests/inject/programs/support/launch.h"

using namespace programs;

namespace {

// The second number, in milliseconds. Where a wait is meant to end sooner, reaching it changes the program's result.
std::chrono::milliseconds wait_limit() {
  return std::chrono::milliseconds(argument(1, 10'000));
}

// A host function that holds up its stream until it is opened.
class Gate {
 public:
  explicit Gate(CUstream stream) { check(cuLaunchHostFunc(stream, wait, this)); }
  void open() { m_opening.set_value(); }
  void print() const { std::printf("gate: %s\n", m_was_opened ? "opened" : "timed out"); }

 private:
  static void wait(void* self) {
    Gate& gate = *static_cast<Gate*>(self);
    gate.m_was_opened = gate.m_opened.wait_for(wait_limit()) == std::future_status::ready;
  }

  std::promise<void> m_opening;
  std::future<void> m_opened = m_opening.get_future();
  bool m_was_opened = false;
};

}  // namespace

CASE(kernel_awaits_kernel) {
  const Gpu gpu;
  const Words flag(0, 1);
  const Words seen(0, 1);
  const Stream first;
  const Stream second;
  CUfunction fill = gpu.module.kernel("fill");
  gpu.await_flag(flag, seen, wait_limit(), first);
  launch(fill, second, flag, 1, 1);
  print_words("seen", seen, 1);
}

CASE(kernel_awaits_host) {
  const Gpu gpu;
  const Flag flag;
  const Words seen(0, 1);
  const Words data;
  const Stream stream;
  gpu.await_flag(flag.address(), seen, wait_limit(), stream);
  gpu.bump(data);
  flag.raise();
  print_words("seen", seen, 1);
  print_words("data", data);
}

CASE(stream_awaits_value) {
  const Gpu gpu;
  const Words flag(0, 1);
  const Words data;
  const Stream waiting;
  const Stream writing;
  check(cuStreamWaitValue32(waiting, flag, 1, CU_STREAM_WAIT_VALUE_EQ));
  gpu.bump(data, waiting);
  check(cuStreamWriteValue32(writing, flag, 1, 0));
  print_words("data", data);
}

CASE(stream_awaits_host) {
  const Gpu gpu;
  const Words data;
  const Stream waiting;
  const Stream following;
  const Event event;
  Gate gate(waiting);
  check(cuEventRecord(event, waiting));
  check(cuStreamWaitEvent(following, event, 0));
  gpu.bump(data, following);
  gate.open();
  check(cuEventSynchronize(event));
  gate.print();
  print_words("data", data);
}

// The stream's work outlives it.
CASE(destroyed_stream_awaits_host) {
  const Gpu gpu;
  const Words data;
  Gate gate{Stream()};
  gpu.bump(data);
  gate.open();
  print_words("data", data);
  gate.print();
}

CASE(context_awaits_event) {
  const Gpu gpu;
  const Words data;
  const CreatedContext producer;
  const Stream stream;
  const Event produced;
  Gate gate(stream);
  check(cuEventRecord(produced, stream));
  check(cuCtxSetCurrent(gpu.context));
  check(cuCtxWaitEvent(gpu.context, produced));
  gpu.bump(data);
  gate.open();
  print_words("data", data);
  gate.print();
}

CASE(long_kernel) {
  const Gpu gpu;
  const Words never(0, 1);
  const Words seen(0, 1);
  gpu.await_flag(never, seen, wait_limit(), nullptr);
  print_words("seen", seen, 1);
}

CASE(freed_beside_waiting_work) {
  const Gpu gpu;
  const Words data;
  const Stream waiting;
  CUdeviceptr brief = 0;
  // A tool's first launch is slow, and could leave it time to replay the next one before the wait begins.
  launch(gpu.module.kernel("fill"), nullptr, Words(), usual_words, 0);
  check(cuMemAllocAsync(&brief, usual_bytes, nullptr));
  gpu.bump(data);
  Gate gate(waiting);
  check(cuMemFreeAsync(brief, nullptr));
  gate.open();
  print_words("data", data);
  gate.print();
}
