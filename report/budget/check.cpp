#include "report/budget/check.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "config/options/name_filter.h"
#include "profile/demangle.h"
#include "report/compare/figures.h"
#include "report/compare/match.h"
#include "report/short_names.h"

namespace dramlens::report {
namespace {

std::string reason_missing(const Figure& figure) {
  return figure.missing.empty() ? "no reading was recorded" : figure.missing;
}

// `baseline` is empty when the baseline has no such kernel.
void judge(LimitResult& result, const Limit& limit, const Figure& measured, const std::optional<Figure>& baseline) {
  result.line = limit.line;
  result.direction = limit.direction;
  result.measured = measured;
  if (!measured.value) {
    result.reason = "not measured: " + reason_missing(measured);
  } else if (limit.over_baseline && !baseline) {
    result.reason = "the baseline has no kernel that matches this one";
  } else if (limit.over_baseline && !baseline->value) {
    result.reason = "not measured in the baseline: " + reason_missing(*baseline);
  } else {
    result.allowed = limit.bytes + (limit.over_baseline ? std::max(*baseline->value, 0.0) * (1 + limit.fraction) : 0);
    if (limit.over_baseline) result.measured.noise += baseline->noise;
    result.standing = *measured.value > *result.allowed + result.measured.noise ? Standing::over : Standing::within;
  }
}

class Checker {
 public:
  Checker(const Report& report, const Report* baseline)
      : m_report(report),
        m_baseline(baseline),
        m_labels(entry_labels(report.kernels)),
        m_partners(report.kernels.size()) {
    for (size_t i = 0; i < report.kernels.size(); ++i) {
      const std::string& name = report.kernels[i].name;
      m_by_name[name].push_back(i);
      if (const std::string function = function_name(name); function != name) m_by_name[function].push_back(i);
    }
    if (baseline == nullptr) return;
    for (const Match& match : match_entries(baseline->kernels, report.kernels)) {
      if (!match.how.empty()) m_partners[match.new_entries[0]] = &baseline->kernels[match.old_entries[0]];
    }
  }

  void check_run(const Limit& limit, std::vector<LimitResult>& results) const {
    const auto total = [&](const Report& run) {
      const Traffic totals = whole_totals(run);
      return limit.direction == Direction::read ? totals.dram_read : totals.dram_write;
    };
    LimitResult& result = results.emplace_back();
    result.subject = "whole run";
    result.live = true;
    judge(result, limit, total(m_report), m_baseline != nullptr ? std::optional(total(*m_baseline)) : std::nullopt);
  }

  void check_kernels(const KernelBudget& budget, std::vector<LimitResult>& results) const {
    const std::vector<size_t> selected = select(budget);
    if (selected.empty()) {
      const char* reason =
          budget.grid || budget.block ? "matches no kernel with this grid and block" : "matches no kernel";
      results.push_back({.line = budget.line, .subject = budget.name, .reason = reason});
    }
    for (const size_t i : selected) {
      for (const Limit& limit : budget.limits) {
        const KernelReport& kernel = m_report.kernels[i];
        std::optional<Figure> baseline;
        if (m_partners[i] != nullptr) baseline = budgeted_figure(*m_partners[i], limit.direction, budget.live);
        results.push_back({.subject = m_labels[i], .name = kernel.name, .live = budget.live});
        judge(results.back(), limit, budgeted_figure(kernel, limit.direction, budget.live), baseline);
        if (!budget.live && !results.back().measured.value && budgeted_figure(kernel, limit.direction, true).value) {
          results.back().reason += R"( (traffic = "live" would check its live bytes))";
        }
      }
    }
  }

 private:
  std::vector<size_t> select(const KernelBudget& budget) const {
    // Plain names are looked up: a written budget has one for each of perhaps thousands of kernels.
    std::vector<size_t> selected;
    if (budget.name.starts_with("regex:")) {
      const config::NameFilter filter(budget.name);
      for (size_t i = 0; i < m_report.kernels.size(); ++i) {
        if (filter.matches(m_report.kernels[i].name)) selected.push_back(i);
      }
    } else if (const auto found = m_by_name.find(budget.name); found != m_by_name.end()) {
      selected = found->second;
    }
    std::erase_if(selected, [&](size_t i) {
      const KernelReport& kernel = m_report.kernels[i];
      return kernel.grid != budget.grid.value_or(kernel.grid) || kernel.block != budget.block.value_or(kernel.block);
    });
    return selected;
  }

  const Report& m_report;
  const Report* m_baseline;
  std::vector<std::string> m_labels;
  std::vector<const KernelReport*> m_partners;
  std::map<std::string, std::vector<size_t>> m_by_name;
};

void require_limits(const Budget& budget, bool has_baseline) {
  std::vector<Limit> limits = budget.run_limits;
  for (const KernelBudget& kernel : budget.kernels)
    limits.insert(limits.end(), kernel.limits.begin(), kernel.limits.end());
  if (limits.empty()) {
    throw BudgetError(fmt::format("{} sets no limit. Write a starting budget with --write-budget.", budget.file));
  }
  for (const Limit& limit : limits) {
    if (!limit.over_baseline || has_baseline) continue;
    throw BudgetError(fmt::format(
        R"({}, line {}: this limit needs a baseline. Pass --baseline DIR, or put baseline = "DIR" first in the file.)",
        budget.file, limit.line));
  }
}

// The launches that a recording lost could be the ones over budget.
void require_whole(const Report& report, const char* subject, std::vector<LimitResult>& results) {
  if (!report.missing_ranks.empty()) {
    results.push_back(
        {.subject = subject, .reason = fmt::format("ranks are missing: {}", fmt::join(report.missing_ranks, ", "))});
  } else if (!report.complete) {
    results.push_back({.subject = subject, .reason = "the recording is incomplete"});
  }
}

}  // namespace

Standing CheckResult::standing() const {
  Standing worst = Standing::within;
  for (const LimitResult& limit : limits) worst = std::max(worst, limit.standing);
  return worst;
}

Figure budgeted_figure(const KernelReport& kernel, Direction direction, bool live) {
  if (direction == Direction::read) return live ? undisturbed_live(kernel).dram_read : cold_read(kernel);
  return live ? undisturbed_live(kernel).dram_write : cold_written(kernel);
}

CheckResult check_budget(const Budget& budget, const Report& report, const Report* baseline) {
  require_limits(budget, baseline != nullptr);
  CheckResult result{budget.file};
  const Checker checker(report, baseline);
  for (const Limit& limit : budget.run_limits) checker.check_run(limit, result.limits);
  for (const KernelBudget& kernel : budget.kernels) checker.check_kernels(kernel, result.limits);
  require_whole(report, "whole run", result.limits);
  if (baseline != nullptr) require_whole(*baseline, "baseline", result.limits);
  return result;
}

}  // namespace dramlens::report
