#include "config/options/output_pattern.h"

#include <unistd.h>

#include <string_view>

#include "base/text.h"
#include "config/job/process_tree.h"
#include "config/options/settings.h"

namespace dramlens::config {

std::string expand_output_pattern(const std::string& pattern) {
  std::string path;
  for (std::string_view rest = pattern; !rest.empty();) {
    size_t length = 2;
    if (rest.front() != '%') {
      path += rest.front();
      length = 1;
    } else if (rest.starts_with("%%")) {
      path += '%';
    } else if (rest.starts_with("%h")) {
      path += host_name();
    } else if (rest.starts_with("%p")) {
      path += std::to_string(getpid());
    } else if (const size_t close = rest.find('}'); rest.starts_with("%q{") && close != std::string_view::npos) {
      const std::string name(rest.substr(3, close - 3));
      const std::string value = environment_value(name);
      if (value.empty()) throw SettingsError("the variable '" + name + "' is not set in this process");
      path += value;
      length = close + 1;
    } else {
      throw SettingsError("'" + pattern + "' has a placeholder other than %h, %p, %q{VAR} and %%");
    }
    rest.remove_prefix(length);
  }
  return path;
}

std::string literal_output_pattern(const std::string& path) {
  std::string pattern;
  for (const char letter : path) pattern.append(letter == '%' ? 2 : 1, letter);
  return pattern;
}

}  // namespace dramlens::config
