#include "collectors/gpu_problem.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <cstdlib>

namespace dramlens::collectors {

std::string gpu_problem() {
  unsetenv("CUDA_INJECTION64_PATH");
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY);
  const auto initialize = driver ? reinterpret_cast<int (*)(unsigned)>(dlsym(driver, "cuInit")) : nullptr;
  if (!initialize) return "this machine has no NVIDIA driver (libcuda.so.1). Run on a machine with an NVIDIA GPU";
  constexpr int no_device = 100;
  const int result = initialize(0);
  if (result == 0) return {};
  if (result == no_device) return "CUDA finds no GPU. Check nvidia-smi and CUDA_VISIBLE_DEVICES";
  return fmt::format("CUDA does not start (error {}). `dramlens doctor` looks for the cause", result);
}

}  // namespace dramlens::collectors
