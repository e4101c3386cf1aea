#include "config/options/nvtx_filter.h"

#include <algorithm>
#include <string_view>

#include "base/text.h"
#include "config/options/settings.h"

namespace dramlens::config {
namespace {

std::string without_backslashes(const std::string& text) {
  std::string plain;
  for (size_t index = 0; index < text.size(); ++index) {
    if (text[index] == '\\' && index + 1 < text.size()) ++index;
    plain += text[index];
  }
  return plain;
}

bool ends_with_unescaped(const std::string& text, char letter) {
  return text.ends_with(letter) && split_unescaped(text, letter).back().empty();
}

// In a regex, "/[" at the start and "/]" at the end are brackets of the regex and not ends of the stack.
std::string protect_regex_brackets(std::string text) {
  if (text.starts_with("/[")) text.replace(0, 1, "(?:)");
  if (text.ends_with("/]")) text.replace(text.size() - 2, 2, "](?:)");
  return text;
}

}  // namespace

NvtxExpression::NvtxExpression(std::string text) {
  constexpr std::string_view prefix = "regex:";
  const bool is_regex = text.starts_with(prefix);
  if (is_regex) text.erase(0, prefix.size());

  const std::vector<std::string> halves = split_unescaped(text, '@');
  if (halves.size() > 2) throw SettingsError("'" + text + "' names two domains; write \\@ for an @ in a name");
  if (halves.size() == 2) m_domain = name_term(halves.front(), is_regex);
  const std::string ranges = is_regex ? protect_regex_brackets(halves.back()) : halves.back();

  m_is_stack = ranges.starts_with('[') || ends_with_unescaped(ranges, ']') || split_unescaped(ranges, '/').size() > 1;
  if (m_is_stack) {
    parse_stack(ranges, is_regex);
  } else {
    for (const std::string& name : split_unescaped(ranges, ',')) m_terms.push_back(name_term(name, is_regex));
  }
}

NvtxExpression::Term NvtxExpression::name_term(const std::string& text, bool is_regex) {
  if (text.empty()) throw SettingsError("a name is missing; write NAME, OUTER/INNER or DOMAIN@NAME");
  if (is_regex) return {.pattern = Pattern(text, Pattern::Scope::whole_text)};
  return {.name = without_backslashes(text)};
}

void NvtxExpression::parse_stack(std::string text, bool is_regex) {
  const bool at_bottom = text.starts_with('[');
  if (at_bottom) text.erase(0, 1);
  const bool at_top = ends_with_unescaped(text, ']');
  if (at_top) text.pop_back();
  if (ends_with_unescaped(text, '/')) text.pop_back();

  const Term any_ranges{.kind = Term::Kind::any_ranges};
  if (!at_bottom) m_terms.push_back(any_ranges);
  for (const std::string& part : split_unescaped(text, '/')) {
    if (part == "*") {
      m_terms.push_back(any_ranges);
    } else if (part == "+") {
      m_terms.push_back({.kind = Term::Kind::one_range});
    } else {
      m_terms.push_back(name_term(part, is_regex));
    }
  }
  if (!at_top) m_terms.push_back(any_ranges);
}

bool NvtxExpression::Term::matches(const std::string& text) const {
  return kind != Kind::name || (pattern ? pattern->matches(text) : name == text);
}

bool NvtxExpression::matches(const NvtxState& state) const {
  return m_is_stack ? matches_stack(state.pushed) : all_are_open(state);
}

bool NvtxExpression::matches_stack(const std::vector<NvtxRange>& pushed) const {
  std::vector<const std::string*> names;
  for (const NvtxRange& range : pushed) {
    if (m_domain.matches(range.domain)) names.push_back(&range.name);
  }
  // covered[n]: the terms so far can stand for the n outermost ranges.
  std::vector<bool> covered(names.size() + 1);
  covered[0] = true;
  for (const Term& term : m_terms) {
    if (term.kind == Term::Kind::any_ranges) {
      std::fill(std::find(covered.begin(), covered.end(), true), covered.end(), true);
      continue;
    }
    for (size_t n = names.size(); n > 0; --n) covered[n] = covered[n - 1] && term.matches(*names[n - 1]);
    covered[0] = false;
  }
  return covered.back();
}

bool NvtxExpression::all_are_open(const NvtxState& state) const {
  return std::all_of(m_terms.begin(), m_terms.end(), [&](const Term& term) {
    const auto is_named = [&](const NvtxRange& range) {
      return m_domain.matches(range.domain) && term.matches(range.name);
    };
    return std::any_of(state.started.begin(), state.started.end(), is_named) ||
           std::any_of(state.pushed.begin(), state.pushed.end(), is_named);
  });
}

bool NvtxFilter::includes(const NvtxState& state) const {
  return include.empty() || std::ranges::any_of(include, [&](const auto& each) { return each.matches(state); });
}

bool NvtxFilter::excludes(const NvtxState& state) const {
  return std::ranges::any_of(exclude, [&](const auto& each) { return each.matches(state); });
}

}  // namespace dramlens::config
