// `--by`: one view of the run, as a ranked table.
#pragma once

#include <array>
#include <ostream>

#include "report/program/program.h"
#include "report/render/text_layout.h"

namespace dramlens::report {

// In the order from the answer to the evidence.
inline constexpr std::array view_names{"line", "function", "module", "operator", "nvtx", "tensor", "kernel"};

// A tensor's role stands where a scope has its phase.
struct RankedRow : Sums {
  std::string name;
  std::string phase;
  std::string file;
  int line = 0;
  uint64_t size = 0;     // of a tensor
  unsigned members = 1;  // that were folded into it
  Moved with_children;
};

// For any view but "kernel". The rows' own bytes add up to the run. Empty if the profile does not have that view.
std::vector<RankedRow> ranked_rows(const Report& report, std::string_view view, bool folds_layers);

// Why a view is empty, and what would fill it.
std::string why_view_is_empty(const Report& report, std::string_view view);

// Rows past `most` are summed up in one.
std::string ranked_text(const Report& report, std::string_view view, size_t most, const TextStyle& style);
void render_ranked_csv(const Report& report, std::string_view view, std::ostream& out);

}  // namespace dramlens::report
