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

// The standard library compiles a pattern by recursion: a few frames for each term, and more for each open group.
constexpr size_t longest_pattern = 20'000;
constexpr size_t deepest_nesting = 100;

void refuse_if_too_large(const std::string& pattern) {
  const auto refuse = [&](const std::string& why) {
    throw SettingsError("the pattern that starts '" + pattern.substr(0, 20) + "' " + why + ". Write a simpler one");
  };
  size_t depth = 0;
  bool is_in_class = false;
  for (size_t i = 0; i < pattern.size(); i += pattern[i] == '\\' ? 2 : 1) {
    const char letter = pattern[i];
    is_in_class = letter == '[' || (is_in_class && letter != ']');
    if (is_in_class) continue;
    if (letter == ')' && depth > 0) --depth;
    if (letter == '(' && ++depth > deepest_nesting)
      refuse("nests more than " + std::to_string(deepest_nesting) + " groups");
  }
  if (pattern.size() > longest_pattern) refuse("has more than " + std::to_string(longest_pattern) + " characters");
}

}  // namespace

struct Pattern::Compiled {
  std::regex whole_text;
};

Pattern::Pattern(const std::string& pattern, Scope scope) {
  refuse_if_too_large(pattern);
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
