// Programs that use the GPU from several threads.
#include <pthread.h>

#include <barrier>
#include <deque>
#include <functional>
#include <thread>

#include "tests/inject/programs/support/graphs.h"

using namespace programs;

// What cuLaunchKernel means in code that is built with a default stream for each thread.
extern "C" decltype(cuLaunchKernel) cuLaunchKernel_ptsz;

namespace {

constexpr size_t thread_count = 4;

// Each thread gets an array of its own.
void in_threads(const Gpu& gpu, const std::function<void(CUdeviceptr)>& work) {
  const std::deque<Words> arrays(thread_count);
  {
    std::deque<std::jthread> threads;
    for (const Words& data : arrays) {
      threads.emplace_back([&] {
        check(cuCtxSetCurrent(gpu.context));
        work(data);
      });
    }
  }
  for (const Words& data : arrays) print_words("data", data);
}

}  // namespace

CASE(threads_with_streams) {
  const Gpu gpu;
  in_threads(gpu, [&](CUdeviceptr data) {
    const Stream stream;
    for (uint64_t i = 0; i < launches(); ++i) gpu.bump(data, stream);
  });
}

CASE(threads_with_default_streams) {
  const Gpu gpu;
  in_threads(gpu, [&](CUdeviceptr data) {
    Arguments arguments(data, usual_words);
    for (uint64_t i = 0; i < launches(); ++i) {
      check(cuLaunchKernel_ptsz(gpu.module.kernel("bump"), usual_blocks, 1, 1, usual_threads, 1, 1, 0, nullptr,
                                arguments.pointers(), nullptr));
    }
    check(cuStreamSynchronize(CU_STREAM_PER_THREAD));
  });
}

// Memory comes and goes while other threads' kernels are replayed.
CASE(threads_that_allocate) {
  const Gpu gpu;
  in_threads(gpu, [&](CUdeviceptr data) {
    for (uint64_t i = 0; i < launches(); ++i) {
      const Words ones(1);
      launch(gpu.module.kernel("add"), nullptr, data, ones, data, usual_words);
    }
  });
}

// With a second number of 1, neither launches while the other makes or releases its context.
CASE(threads_on_two_gpus) {
  std::barrier together(2);
  const auto work = [&together, waits = argument(1, 0) == 1](int ordinal) {
    const Gpu gpu(ordinal);
    if (waits) together.arrive_and_wait();
    gpu.bump_and_print(Words());
    if (waits) together.arrive_and_wait();
  };
  const std::jthread first(work, 0);
  const std::jthread second(work, 1);
}

// One thread captures, in the mode that forbids most calls to all threads, while another launches.
CASE(thread_beside_capture) {
  const Gpu gpu;
  const Words captured;
  const Words data;
  const Stream stream;
  instantiate_and_launch(CapturedGraph([&](CUstream capturing) {
    gpu.bump(captured, capturing);
    const std::jthread other([&] {
      check(cuCtxSetCurrent(gpu.context));
      for (uint64_t i = 0; i < launches(); ++i) launch(gpu.module.kernel("fill"), stream, data, usual_words, 7);
    });
  }));
  print_words("captured", captured);
  print_words("data", data);
}

CASE(thread_with_small_stack) {
  constexpr size_t stack_bytes = 64 << 10;
  constexpr size_t guard_bytes = 1 << 20;  // so that a large frame cannot jump over it
  const auto work = [](void* /*nothing*/) -> void* {
    const Gpu gpu;
    gpu.bump_and_print(Words());
    return nullptr;
  };
  check(cuInit(0));
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  pthread_attr_setguardsize(&attributes, guard_bytes);
  pthread_t thread{};
  if (pthread_create(&thread, &attributes, work, nullptr) == 0) pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}
