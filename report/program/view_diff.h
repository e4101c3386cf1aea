// `diff --by`: one view of two runs, side by side. Rows are paired by what they are, not by their kernels or line
// numbers.
#pragma once

#include "report/program/ranked_table.h"
#include "report/program/step_change.h"

namespace dramlens::report {

struct RowChange {
  std::optional<RankedRow> before;
  std::optional<RankedRow> after;
  double change = 0;  // in bytes read and written
  double noise = 0;

  // added, removed, changed or same
  const char* status() const;
};

struct ViewDiff {
  std::string view;
  std::vector<RowChange> rows;  // the largest change first
  std::optional<StepChange> step;
};

// Throws if either run lacks that view, or its bytes.
ViewDiff compare_view(const Report& before, const Report& after, const std::string& view);

void render_view_diff_text(const ViewDiff& diff, std::ostream& out, const TextStyle& style);
void render_view_diff_json(const ViewDiff& diff, std::ostream& out);

}  // namespace dramlens::report
