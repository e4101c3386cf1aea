// The ways in which a process ends. Each leaves its context alive, and most leave a replay waiting.
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <semaphore>
#include <thread>

#include "tests/inject/programs/support/launch.h"
#include "tests/inject/programs/support/process.h"

using namespace programs;

namespace {

struct Leftovers {
  Gpu gpu;
  Words data;
};

const Leftovers& leftovers() {
  static const Leftovers& never_destroyed = *new Leftovers();
  return never_destroyed;
}

void bump_and_print() {
  leftovers().gpu.bump_and_print(leftovers().data);
}

void fill_and_print() {
  const Leftovers& left = leftovers();
  for (uint64_t i = 0; i < launches(); ++i) launch(left.gpu.module.kernel("fill"), nullptr, left.data, usual_words, 7);
  print_words("late", left.data);
}

}  // namespace

CASE(return_from_main) {
  bump_and_print();
}

CASE(exit_with_status) {
  bump_and_print();
  std::exit(3);
}

// The main thread made the launch, and is still there.
CASE(exit_from_thread) {
  bump_and_print();
  std::thread([] { std::exit(3); }).join();
}

CASE(launching_thread_ends) {
  std::thread(bump_and_print).join();
}

// As with PyTorch's backward pass.
CASE(launching_thread_stays) {
  fill_and_print();
  static std::binary_semaphore& has_launched = *new std::binary_semaphore(0);
  std::thread([] {
    check(cuCtxSetCurrent(leftovers().gpu.context));
    bump_and_print();
    has_launched.release();
    pause();
  }).detach();
  has_launched.acquire();
}

CASE(exit_while_running) {
  const Leftovers& left = leftovers();
  bump_and_print();
  static const Flag& never = *new Flag();
  left.gpu.await_flag(never.address(), left.data, std::chrono::seconds(10), nullptr);
}

// The handler is registered before the first launch, and so runs after whatever that launch made is destroyed.
CASE(launch_in_early_handler) {
  leftovers();
  std::atexit(fill_and_print);
  bump_and_print();
}

CASE(launch_in_late_handler) {
  bump_and_print();
  std::atexit(fill_and_print);
}

CASE(immediate_exit) {
  bump_and_print();
  wait_for_test();
  _exit(3);
}

CASE(exit_after_rest) {
  bump_and_print();
  std::fflush(stdout);
  usleep(1'800'000);
  _exit(3);
}

// These two end sooner than a profile is committed.
CASE(early_exit) {
  bump_and_print();
  std::fflush(stdout);
  _exit(3);
}

CASE(early_abort) {
  bump_and_print();
  std::fflush(stdout);
  std::abort();
}

CASE(killed) {
  bump_and_print();
  wait_for_test();
  std::raise(SIGKILL);
}

// It goes on launching after the test has seen what it was waiting for.
CASE(pause) {
  bump_and_print();
  wait_for_test();
  fill_and_print();
}
