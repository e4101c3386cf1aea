// A run held against a budget.
#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "report/budget/budget.h"
#include "report/render/text_layout.h"
#include "report/report.h"

namespace dramlens::report {

// The values are the command's exit status, and the highest decides.
enum class Standing { within = 0, over = 1, unchecked = 2 };

struct LimitResult {
  Standing standing = Standing::unchecked;
  size_t line = 0;
  std::string subject;  // a short label; "whole run" for a limit in [run]
  std::string name;     // the kernel's full name, if there is one
  std::optional<Quantity> quantity;
  Direction direction = Direction::read;  // of DRAM bytes
  bool live = false;
  Figure measured;  // its noise includes the baseline's
  std::optional<double> allowed;
  std::string reason;  // why it is unchecked
};

struct CheckResult {
  std::string file;
  std::vector<LimitResult> limits;

  Standing standing() const;
};

Figure budgeted_figure(const KernelReport& kernel, Direction direction, bool live);

// The sizes of the run's copies and memsets together.
Figure copied_bytes(const Report& report);

// `baseline` may be null. Throws if the budget has no limit, or needs a baseline and has none.
CheckResult check_budget(const Budget& budget, const Report& report, const Report* baseline);

void render_check_text(const CheckResult& result, std::ostream& out, const TextStyle& style = {});
void render_check_json(const CheckResult& result, std::ostream& out);

}  // namespace dramlens::report
