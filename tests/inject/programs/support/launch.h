// Launching the test kernels.
#pragma once

#include <array>
#include <chrono>

#include "tests/inject/programs/support/cases.h"
#include "tests/inject/programs/support/words.h"

namespace programs {

constexpr unsigned usual_blocks = 4;
constexpr unsigned usual_threads = 256;

// A launch's arguments, as the driver takes them.
template <size_t count>
class Arguments {
 public:
  template <class... Values>
  explicit Arguments(const Values&... values) : m_values{static_cast<uint64_t>(values)...} {
    for (size_t i = 0; i < count; ++i) m_pointers[i] = &m_values[i];
  }
  Arguments(const Arguments&) = delete;
  Arguments& operator=(const Arguments&) = delete;

  void** pointers() { return m_pointers.data(); }

 private:
  std::array<uint64_t, count> m_values;  // a narrower parameter reads the low bytes
  std::array<void*, count> m_pointers{};
};
template <class... Values>
Arguments(const Values&...) -> Arguments<sizeof...(Values)>;

template <class... Values>
void launch(CUfunction kernel, CUstream stream, const Values&... values) {
  Arguments<sizeof...(Values)> arguments(values...);
  check(cuLaunchKernel(kernel, usual_blocks, 1, 1, usual_threads, 1, 1, 0, stream, arguments.pointers(), nullptr));
}

// A GPU's primary context, with the plain kernels loaded.
struct Gpu {
  explicit Gpu(int ordinal = 0) : context(ordinal) {}

  void bump(CUdeviceptr data, CUstream stream = nullptr) const {
    launch(module.kernel("bump"), stream, data, usual_words);
  }

  // What most cases end with: as many launches as were asked for, and the result.
  void bump_and_print(CUdeviceptr data) const {
    for (uint64_t i = 0; i < launches(); ++i) bump(data);
    print_words("data", data);
  }

  void await_flag(CUdeviceptr flag, CUdeviceptr seen, std::chrono::nanoseconds limit, CUstream stream) const {
    Arguments arguments(flag, seen, limit.count());
    check(cuLaunchKernel(module.kernel("await_flag"), 1, 1, 1, 1, 1, 1, 0, stream, arguments.pointers(), nullptr));
  }

  PrimaryContext context;
  Module module;
};

}  // namespace programs
