#pragma once

#include <stdexcept>

namespace dramlens {

// The message names the option, the bad value and what would be right.
struct SettingsError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace dramlens
