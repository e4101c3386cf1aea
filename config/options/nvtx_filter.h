// --nvtx-include and --nvtx-exclude.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/pattern.h"

namespace dramlens::config {

struct NvtxRange {
  std::string domain;  // empty for the default domain
  std::string name;

  bool operator==(const NvtxRange&) const = default;
};

// The ranges around a launch.
struct NvtxState {
  std::vector<NvtxRange> pushed;   // by the launching thread, outermost first
  std::vector<NvtxRange> started;  // start/end ranges open in the process, oldest first
};

// One expression in ncu's syntax; docs/options.md describes it.
class NvtxExpression {
 public:
  // Throws SettingsError for a bad expression.
  explicit NvtxExpression(std::string text);

  bool matches(const NvtxState& state) const;

 private:
  struct Term {
    enum class Kind { name, one_range, any_ranges };
    Kind kind = Kind::name;
    std::string name;
    std::optional<Pattern> pattern;

    bool matches(const std::string& text) const;
  };

  static Term name_term(const std::string& text, bool is_regex);
  void parse_stack(std::string text, bool is_regex);
  bool matches_stack(const std::vector<NvtxRange>& pushed) const;
  bool all_are_open(const NvtxState& state) const;

  Term m_domain;
  std::vector<Term> m_terms;
  bool m_is_stack = false;
};

struct NvtxFilter {
  std::vector<NvtxExpression> include;
  std::vector<NvtxExpression> exclude;

  bool empty() const { return include.empty() && exclude.empty(); }
  bool includes(const NvtxState& state) const;
  bool excludes(const NvtxState& state) const;
  bool admits(const NvtxState& state) const { return includes(state) && !excludes(state); }
};

}  // namespace dramlens::config
