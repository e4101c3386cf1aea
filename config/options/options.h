// The one table behind the flags of `dramlens run`, their DRAMLENS_* twins, the help and the manual.
#pragma once

#include <string>
#include <vector>

#include "config/options/settings.h"

namespace dramlens::config {

struct Option {
  std::string name;  // "kernel-name"
  char letter = 0;
  std::string value_name;  // empty for a switch; choices are written "a|b"
  char separator = 0;      // for an option that may be repeated: what joins its values in the variable
  std::string help;
  void (*apply)(Settings& settings, const std::string& value) = nullptr;  // throws SettingsError

  std::string flag() const { return "--" + name; }
  std::string variable() const;
};

const std::vector<Option>& run_options();

}  // namespace dramlens::config
