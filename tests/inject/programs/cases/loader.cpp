// A new kernel is launched while another thread loads a plugin whose constructor uses the GPU.
#include <dlfcn.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <semaphore>
#include <thread>

#include "tests/inject/programs/support/launch.h"

using namespace programs;

namespace {

std::binary_semaphore plugin_is_loading(0);

}  // namespace

extern "C" [[gnu::visibility("default")]] void while_plugin_loads() {
  plugin_is_loading.release();
  // Time for the main thread to be well inside its launch.
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
  DeviceMemory memory;
  check(cuMemAlloc(memory.out(), usual_bytes));
}

// SIGALRM ends it if the two threads wait for each other.
CASE(launch_while_loading) {
  constexpr unsigned limit_s = 3;
  const Gpu gpu;
  const Words data;
  launch(gpu.module.kernel("fill"), nullptr, Words(), usual_words, 0);
  const auto path = std::filesystem::read_symlink("/proc/self/exe").replace_filename("libplugin.so");
  alarm(limit_s);
  std::thread loader([&] {
    check(cuCtxSetCurrent(gpu.context));
    if (dlopen(path.c_str(), RTLD_NOW) == nullptr) std::puts(dlerror());
  });
  if (plugin_is_loading.try_acquire_for(std::chrono::seconds(limit_s))) gpu.bump(data);
  loader.join();
  alarm(0);
  print_words("data", data);
}
