// Programs that load libdramlens.so themselves, as the Python package does. ATTACH_LIBRARY names it.
#include <dlfcn.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>

#include "inject/attach_entry.h"
#include "tests/inject/programs/support/launch.h"

using namespace programs;

namespace {

#define FROM_DRAMLENS(name) \
  reinterpret_cast<decltype(&(name))>(dlsym(dlopen(getenv("ATTACH_LIBRARY"), RTLD_NOW), #name))

// Profiles `work` into profile/RUN, or prints why it cannot.
void profile_stretch(const std::string& run, const char* mode, const auto& work) {
  const std::array<const char*, 5> options{"output", "profile", "mode", mode, nullptr};
  if (const char* problem = FROM_DRAMLENS(dramlens_attach)(run.c_str(), options.data())) {
    std::puts(problem);
    return;
  }
  FROM_DRAMLENS(dramlens_start_recording)();
  work();
  while (!FROM_DRAMLENS(dramlens_has_work_ended)()) continue;
  FROM_DRAMLENS(dramlens_detach)();
}

}  // namespace

CASE(attach_in_each_mode) {
  const Gpu gpu;
  const Stream stream;
  const Words first;
  const Words second;
  for (const char* mode : {"cold", "live", "explain", "fast"}) {
    gpu.bump(first, stream);  // still queued, on a stream that dramlens has never seen
    profile_stretch(mode, mode, [&] {
      for (uint64_t i = 0; i < launches(); ++i) gpu.bump(i % 2 == 0 ? first : second, stream);
    });
  }
  print_words("first", first);
}

CASE(attach_beside_a_thread) {
  const Gpu gpu;
  const Words data;
  std::atomic<bool> is_over = false;
  unsigned bumps = 0;
  std::thread other([&] {
    check(cuCtxSetCurrent(gpu.context));
    const Stream stream;
    for (; !is_over; ++bumps) {
      gpu.bump(data, stream);
      check(cuStreamSynchronize(stream));
    }
  });
  for (uint64_t i = 0; i < launches(); ++i) {
    profile_stretch(std::to_string(i), "cold", [] { std::this_thread::sleep_for(std::chrono::milliseconds(20)); });
  }
  is_over = true;
  other.join();
  unsigned word = 0;
  check(cuMemcpyDtoH(&word, data, sizeof(word)));
  std::printf("lost bumps: %u\n", bumps - word);
}
