#include "base/pattern.h"

#include <regex>

#include "base/settings_error.h"

namespace dramlens {
namespace {

#ifdef __GLIBCXX__
// The default matcher recurses once for each character.
constexpr auto syntax = std::regex::ECMAScript | std::regex_constants::__polynomial;
#else
constexpr auto syntax = std::regex::ECMAScript;
#endif

}  // namespace

struct Pattern::Compiled {
  std::regex whole_text;
};

Pattern::Pattern(const std::string& pattern, Scope scope) {
  try {
    Compiled compiled{std::regex(pattern, syntax)};
    // regex_search would start afresh at every position.
    if (scope == Scope::anywhere) compiled.whole_text.assign("[\\s\\S]*(?:" + pattern + ")[\\s\\S]*", syntax);
    m_compiled = std::make_shared<const Compiled>(std::move(compiled));
  } catch (const std::regex_error& error) {
    throw SettingsError("'" + pattern + "' is not a regular expression: " + error.what());
  }
}

bool Pattern::matches(const std::string& text) const {
  return std::regex_match(text, m_compiled->whole_text);
}

}  // namespace dramlens
