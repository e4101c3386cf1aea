#include "tests/fakes/machine/queue.h"

#include <pthread.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <list>
#include <thread>
#include <utility>

#include "tests/fakes/machine/capture.h"
#include "tests/fakes/machine/lock.h"

namespace fake {
namespace {

using namespace std::chrono_literals;

constexpr auto unasked_delay = 5ms;
constexpr auto endless_wait = 30s;

struct Queue {
  std::list<std::shared_ptr<Work>> pending;  // in the order of their calls
  std::condition_variable has_work;
  bool has_thread = false;
};

Queue& queue() {
  static auto& only = *new Queue();
  return only;
}

[[noreturn]] void run_unasked() {
  std::unique_lock lock(machine_mutex());
  for (;;) {
    queue().has_work.wait(lock, [] { return !queue().pending.empty(); });
    const std::shared_ptr<Work> oldest = queue().pending.front();
    lock.unlock();
    std::this_thread::sleep_for(unasked_delay);
    lock.lock();
    if (!oldest->is_done()) advance();
  }
}

void start_thread() {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  std::thread thread(run_unasked);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  pthread_setname_np(thread.native_handle(), "cuda-fake-gpu");
  thread.detach();
}

bool is_traced(const Operation& operation) {
  if (std::holds_alternative<KernelLaunch>(operation)) return trace().kinds.kernels;
  if (std::holds_alternative<Copy>(operation)) return trace().kinds.copies;
  return std::holds_alternative<Memset>(operation) && trace().kinds.memsets;
}

// The legacy stream waits for every blocking stream of its context, and they wait for it.
bool must_follow(CUstream stream, CUstream earlier) {
  CUstream legacy = stream->context->legacy_stream;
  return earlier == stream || (stream == legacy && earlier->is_blocking) || (earlier == legacy && stream->is_blocking);
}

void wait_until(const std::function<bool()>& is_over) {
  const auto deadline = std::chrono::steady_clock::now() + endless_wait;
  for (advance(); !is_over(); advance()) {
    if (std::chrono::steady_clock::now() > deadline) fail("a wait for the GPU does not end");
    const Unlocked unlocked;
    std::this_thread::sleep_for(200us);
  }
}

}  // namespace

void enqueue(CUstream stream, Operation operation, uint64_t graph_node, std::shared_ptr<Work> also_after) {
  require(stream->context->fault == CUDA_SUCCESS, stream->context->fault);
  check_use_of_stream(stream);
  const bool traced = is_traced(operation);
  const auto work = std::make_shared<Work>(Work{std::move(operation), stream, caller(), graph_node, traced});
  if (also_after) work->after.push_back(std::move(also_after));
  if (stream->context->awaited) work->after.push_back(stream->context->awaited);
  for (CUstream_st& other : stream->context->streams) {
    if (other.end.work && must_follow(stream, &other)) work->after.push_back(other.end.work);
  }
  stream->end.work = work;
  queue().pending.push_back(work);
  if (!std::exchange(queue().has_thread, true)) start_thread();
  queue().has_work.notify_one();
}

void advance() {
  // Later work may be what an earlier kernel waits for.
  for (size_t ended = 1; ended != 0;) {
    ended = queue().pending.remove_if([](const std::shared_ptr<Work>& work) {
      if (!std::ranges::all_of(work->after, &Work::is_done)) return false;
      work->after.clear();
      execute(*work);
      if (work->is_done() && work->is_traced) trace().finished.push_back(work);
      return work->is_done();
    });
  }
}

void wait_for(const std::shared_ptr<Work>& work) {
  wait_until([work] { return !work || work->is_done(); });
}

void wait_for(CUcontext context) {
  std::vector<std::shared_ptr<Work>> last;
  last.reserve(context->streams.size());
  for (const CUstream_st& stream : context->streams) last.push_back(stream.end.work);
  for (const auto& work : last) wait_for(work);
}

void barrier(CUcontext context, const std::string& call) {
  const auto is_outstanding = [context](const std::shared_ptr<Work>& work) {
    return work->stream->context == context && !work->caller.is_tool &&
           !std::holds_alternative<Marker>(work->operation);
  };
  if (caller().is_tool && std::ranges::any_of(queue().pending, is_outstanding)) {
    fail("the tool issued a barrier (" + call + ") beside the program's outstanding work");
  }
  check_barrier(context, call);
  wait_for(context);
}

}  // namespace fake
