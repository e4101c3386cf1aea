#pragma once

#include <memory>
#include <string>

namespace dramlens {

// An ECMAScript regular expression without back references. Matching takes time in proportion to the text and little
// stack, so it is safe for a 10,000-character kernel name on a thread of the profiled program.
class Pattern {
 public:
  enum class Scope { whole_text, anywhere };

  // Throws SettingsError for a bad pattern, or one so long or so deeply nested that it could overflow the stack.
  Pattern(const std::string& pattern, Scope scope);

  bool matches(const std::string& text) const;

 private:
  struct Compiled;
  std::shared_ptr<const Compiled> m_compiled;
};

}  // namespace dramlens
