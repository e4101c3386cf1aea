// The bytes of the part of a program that a budget names.
#pragma once

#include "report/program/program.h"

namespace dramlens::report {

struct ProgramPart {
  enum class Kind { step, scope, tensor };

  Kind kind = Kind::step;
  ScopeView view = ScopeView::line;
  // A whole name, one with * for a layer's number, a line's own text, or regex:PATTERN. Empty for all.
  std::string name;
  std::optional<Phase> phase;
  std::string role;  // empty for all
  bool is_per_step = false;

  std::string label() const;
};

// Children included, and each byte once. The figures are absent, with the reason, if nothing matches.
Traffic traffic_of(const ProgramPart& part, const Report& report);

}  // namespace dramlens::report
