// What a step moves in two runs, and the opportunities that the later run has lost.
#pragma once

#include <ostream>

#include "report/program/program.h"
#include "report/render/json_model.h"
#include "report/render/text_layout.h"

namespace dramlens::report {

struct StepChange {
  double old_bytes = 0;
  double new_bytes = 0;
  uint64_t old_steps = 0;
  uint64_t new_steps = 0;
  std::vector<Opportunity> gone;
};

// Nothing unless both runs have a step with bytes.
std::optional<StepChange> compare_steps(const Report& before, const Report& after);

void write_step_change(const StepChange& change, std::ostream& out, const TextStyle& style);
// The members `step` and `gone`.
void add_step_change(Json& json, const std::optional<StepChange>& change);

}  // namespace dramlens::report
