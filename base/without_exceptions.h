// No exception may leave a function that the driver, CUPTI or NVTX calls.
#pragma once

#include <atomic>
#include <exception>

#include "base/messages.h"

namespace dramlens {

// Returns what `action` returns, or a default value if it throws. The first failure at each place of use is told.
template <class Action>
auto without_exceptions(const char* consequence, Action&& action) noexcept {
  static std::atomic_flag was_told;
  try {
    return action();
  } catch (const std::exception& error) {
    if (!was_told.test_and_set()) tell_failure(consequence, error.what());
  } catch (...) {
    if (!was_told.test_and_set()) tell_failure(consequence, "an unknown exception");
  }
  return decltype(action())();
}

}  // namespace dramlens
