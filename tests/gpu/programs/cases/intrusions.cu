// Programs that dramlens's own threads, locks, stack or memory could get in the way of.
#include <cuda.h>
#include <dlfcn.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <thread>
#include <vector>

#include "tests/gpu/programs/bump.h"

using namespace samples;
using namespace std::chrono_literals;

BUMP_KERNEL(small_stack)
SEPARATE_CASE(small_stack, "launches from a thread with 64 KiB of stack") {
  const DeviceArray<unsigned> data(bump_words);
  cudaFuncAttributes loaded{};
  CHECK(cudaFuncGetAttributes(&loaded, small_stack));
  pthread_attr_t attributes{};
  pthread_t thread{};
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 64 * kib);
  pthread_attr_setguardsize(&attributes, 4 * mib);
  const auto launch = [](void* words) -> void* {
    repeat_launch([words] { launch_bump(small_stack, static_cast<unsigned*>(words)); });
    return nullptr;
  };
  CHECK(pthread_create(&thread, &attributes, launch, data.data()));
  pthread_join(thread, nullptr);
  print_bumped(data);
}

BUMP_KERNEL(context_churn)
SEPARATE_CASE(context_churn, "makes contexts at about the time when waiting replays are due") {
  const DeviceArray<unsigned> data(bump_words);
  unsigned blocks = 0;
  for (const auto pause : {60ms, 110ms, 145ms}) {
    context_churn<<<++blocks, block_size>>>(data);
    finish();
    std::this_thread::sleep_for(pause);
    Owned<CUcontext, cuCtxDestroy> passing;
    CHECK(cuCtxCreate_v4(passing.out(), nullptr, 0, 0));
  }
  print_bumped(data, blocks);
}

// The plugin's constructor calls this, with the loader's lock held.
static std::atomic<bool> is_loading = false;
extern "C" [[gnu::visibility("default")]] void while_plugin_loads() {
  is_loading = true;
  std::this_thread::sleep_for(300ms);
  const DeviceArray<char> buffer(mib, Contents::unset);
}

BUMP_KERNEL(before_plugin)
BUMP_KERNEL(beside_plugin)
SEPARATE_CASE(beside_plugin,
              "launches a new kernel while another thread is in a library's constructor that uses CUDA") {
  const DeviceArray<unsigned> data(bump_words);
  cudaFuncAttributes loaded{};
  CHECK(cudaFuncGetAttributes(&loaded, beside_plugin));
  launch_bump(before_plugin, data);
  const auto plugin = std::filesystem::read_symlink("/proc/self/exe").replace_filename("libplugin.so");
  std::thread loader([&plugin] { CHECK(dlopen(plugin.c_str(), RTLD_NOW) == nullptr); });
  for (int waits = 0; !is_loading && waits < 5000; ++waits) std::this_thread::sleep_for(1ms);
  repeat_launch([&] { launch_bump(beside_plugin, data); });
  loader.join();
  print_bumped(data);
}

__global__ void deep_frame(unsigned* data, unsigned pick) {
  volatile unsigned frame[32 * kib / sizeof(unsigned)];
  for (volatile unsigned& word : frame) word = pick;
  data[thread_index()] += frame[pick];
}
SEPARATE_CASE(deep_frame, "a launch whose stacks fit beside the program's memory, but not beside a copy of it") {
  const DeviceArray<char> ballast(free_memory() / 100 * 48, Contents::unset);
  const DeviceArray<unsigned> data(bump_words);
  deep_frame<<<1, block_size>>>(data, 7);
  print_bumped(data, 1);
}

BUMP_KERNEL(hoarding_pool)
SEPARATE_CASE(hoarding_pool, "each step borrows more from a pool than the rest of the card has free") {
  constexpr size_t left_free = 2048 * mib;
  const DeviceArray<unsigned> data(bump_words);
  cudaMemPool_t pool = nullptr;
  uint64_t threshold = UINT64_MAX;
  CHECK(cudaDeviceGetDefaultMemPool(&pool, 0));
  CHECK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold));
  std::vector<std::chrono::nanoseconds> steps;
  for (size_t bytes = free_memory() - left_free; steps.size() < 21; bytes = 2 * left_free) {
    const auto start = std::chrono::steady_clock::now();
    void* borrowed = nullptr;
    CHECK(cudaMallocAsync(&borrowed, bytes, nullptr));
    launch_bump(hoarding_pool, data);
    CHECK(cudaFreeAsync(borrowed, nullptr));
    finish();
    steps.push_back(std::chrono::steady_clock::now() - start);
  }
  std::sort(steps.begin(), steps.end());
  std::fprintf(stderr, "the median step took %ld ns\n", steps[steps.size() / 2].count());
  print_bumped(data, steps.size());
}

BUMP_KERNEL(left_behind)
SEPARATE_CASE(left_behind, "ends at once after its kernel, and frees nothing") {
  void* data = nullptr;
  CHECK(cudaMalloc(&data, bump_bytes));
  run_bump(left_behind, data);
}
