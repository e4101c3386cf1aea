#include "collectors/cuda/driver.h"

#include <fmt/format.h>

#include <filesystem>

namespace dramlens::collectors {
namespace {

Driver open_driver() {
  FunctionLoader loader{dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL)};
  if (loader.library == nullptr) {
    throw Problem("no-driver", "no NVIDIA driver was found (libcuda.so.1). Run this on a machine with a GPU.");
  }
  Driver table;
  DRAMLENS_DRIVER_FUNCTIONS(DRAMLENS_LOAD_FUNCTION)
  if (loader.missing != nullptr) {
    throw Problem("no-driver",
                  fmt::format("the NVIDIA driver is too old: it lacks {}. Update it to 575 or newer.", loader.missing));
  }
  return table;
}

}  // namespace

const Driver& driver() {
  static const Driver table = open_driver();
  return table;
}

int driver_version() {
  int version = 0;
  try {
    return driver().cuDriverGetVersion(&version) == CUDA_SUCCESS ? version : 0;
  } catch (const Problem&) {
    return 0;
  }
}

void check(CUresult result, std::source_location where) {
  if (result == CUDA_SUCCESS) return;
  const char* name = nullptr;
  driver().cuGetErrorName(result, &name);
  throw Problem("cuda-error", fmt::format("the driver returned {} ({}:{}).", name != nullptr ? name : "an error",
                                          std::filesystem::path(where.file_name()).filename().string(), where.line()));
}

}  // namespace dramlens::collectors
