#include "report/budget/check.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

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

Figure figure_of(const Traffic& traffic, Direction direction) {
  if (direction == Direction::total) return traffic.dram_total();
  return direction == Direction::read ? traffic.dram_read : traffic.dram_write;
}

// `baseline` is empty when the baseline has no such kernel.
void judge(LimitResult& result, const Limit& limit, const Figure& measured, const std::optional<Figure>& baseline) {
  result.line = limit.line;
  result.quantity = limit.quantity;
  result.direction = limit.direction;
  result.measured = measured;
  if (!measured.value) {
    result.reason = "not measured: " + reason_missing(measured);
  } else if (limit.over_baseline && !baseline) {
    result.reason = "the baseline has no kernel that matches this one";
  } else if (limit.over_baseline && !baseline->value) {
    result.reason = "not measured in the baseline: " + reason_missing(*baseline);
  } else {
    result.allowed = limit.amount + (limit.over_baseline ? std::max(*baseline->value, 0.0) * (1 + limit.fraction) : 0);
    if (limit.over_baseline) result.measured.noise += baseline->noise;
    result.standing = *measured.value > *result.allowed + result.measured.noise ? Standing::over : Standing::within;
  }
}

Figure baseline_figure(const KernelReport& partner, const KernelReport& kernel, Direction direction, bool live) {
  Figure figure = budgeted_figure(partner, direction, live);
  const bool is_alike = partner.deferred_write.value.has_value() == kernel.deferred_write.value.has_value();
  if (live || direction != Direction::total || is_alike || !figure.value) return figure;
  return {.missing = "only one of the two totals has the deferred writes"};
}

class Checker {
 public:
  Checker(const Report& report, const Report* baseline)
      : m_report(report),
        m_baseline(baseline),
        m_labels(entry_labels(report.kernels)),
        m_partners(report.kernels.size()),
        m_is_listed(report.kernels.size()) {
    for (size_t i = 0; i < report.kernels.size(); ++i) {
      const std::string& name = report.kernels[i].name;
      m_names.insert(name);
      index_under(name, i);
      if (const std::string function = function_name(name); function != name) index_under(function, i);
    }
    if (baseline == nullptr) return;
    for (const Match& match : match_entries(baseline->kernels, report.kernels)) {
      if (!match.how.empty()) m_partners[match.new_entries[0]] = &baseline->kernels[match.old_entries[0]];
    }
  }

  // After all of check_kernels, which finds the kernels that are listed.
  void check_run(const Limit& limit, std::vector<LimitResult>& results) const {
    LimitResult& result = results.emplace_back(LimitResult{.subject = "whole run"});
    if (limit.quantity == Quantity::copied_bytes) return judge(result, limit, copied_bytes(m_report), std::nullopt);
    if (limit.quantity == Quantity::unlisted_launches) {
      std::vector<size_t> unlisted;
      for (size_t i = 0; i < m_is_listed.size(); ++i) {
        if (!m_is_listed[i]) unlisted.push_back(i);
      }
      return check_launches(limit, unlisted, result);
    }
    const auto total = [&](const Report& run) { return figure_of(whole_totals(run), limit.direction); };
    result.live = true;
    judge(result, limit, total(m_report), m_baseline != nullptr ? std::optional(total(*m_baseline)) : std::nullopt);
  }

  void check_kernels(const KernelBudget& budget, std::vector<LimitResult>& results) {
    const std::vector<size_t> selected = select(budget);
    if (selected.empty()) {
      const char* reason =
          budget.grid || budget.block ? "matches no kernel with this grid and block" : "matches no kernel";
      results.push_back({.line = budget.line, .subject = budget.name, .reason = reason});
    }
    for (const size_t i : selected) {
      m_is_listed[i] = true;
      for (const Limit& limit : budget.limits) {
        if (limit.quantity != Quantity::dram_bytes) continue;
        const KernelReport& kernel = m_report.kernels[i];
        std::optional<Figure> baseline;
        if (m_partners[i] != nullptr) baseline = baseline_figure(*m_partners[i], kernel, limit.direction, budget.live);
        results.push_back({.subject = m_labels[i], .name = kernel.name, .live = budget.live});
        judge(results.back(), limit, budgeted_figure(kernel, limit.direction, budget.live), baseline);
        if (!budget.live && !results.back().measured.value && budgeted_figure(kernel, limit.direction, true).value) {
          results.back().reason += R"( (traffic = "live" would check its live bytes))";
        } else if (!results.back().measured.value && (budget.live ? kernel.live : kernel.cold).dram_unsplit.value) {
          results.back().reason += " (max_total would check that)";
        }
      }
    }
    for (const Limit& limit : budget.limits) {
      if (limit.quantity == Quantity::launches && !selected.empty())
        check_launches(limit, selected, results.emplace_back());
    }
  }

 private:
  using Selector = std::tuple<std::string, std::optional<Dim3>, std::optional<Dim3>>;  // name, grid, block

  // Everything is looked up: a written budget has a [[kernel]] for each of perhaps thousands of names or shapes.
  void index_under(const std::string& name, size_t entry) {
    const KernelReport& kernel = m_report.kernels[entry];
    for (const auto& grid : {std::optional<Dim3>(), std::optional(kernel.grid)}) {
      for (const auto& block : {std::optional<Dim3>(), std::optional(kernel.block)})
        m_index[{name, grid, block}].push_back(entry);
    }
  }

  std::vector<size_t> look_up(const std::string& name, const KernelBudget& budget) const {
    const auto found = m_index.find({name, budget.grid, budget.block});
    return found != m_index.end() ? found->second : std::vector<size_t>();
  }

  std::vector<size_t> select(const KernelBudget& budget) {
    if (!budget.name.starts_with("regex:")) return look_up(budget.name, budget);
    const auto [matching, is_new] = m_names_by_pattern.try_emplace(budget.name);
    if (is_new) {
      const config::NameFilter filter(budget.name);
      std::ranges::copy_if(m_names, std::back_inserter(matching->second),
                           [&](const std::string& name) { return filter.matches(name); });
    }
    std::vector<size_t> selected;
    for (const std::string& name : matching->second) {
      std::ranges::copy_if(look_up(name, budget), std::back_inserter(selected),
                           [&](size_t i) { return m_report.kernels[i].name == name; });
    }
    std::ranges::sort(selected);
    return selected;
  }

  void check_launches(const Limit& limit, const std::vector<size_t>& entries, LimitResult& result) const {
    double launches = 0;
    for (const size_t i : entries) launches += static_cast<double>(m_report.kernels[i].launches);
    if (!entries.empty()) {
      result.name = m_report.kernels[entries[0]].name;
      result.subject = m_labels[entries[0]];
      if (entries.size() > 1) result.subject += fmt::format(" and {} more", entries.size() - 1);
    }
    judge(result, limit, {launches}, std::nullopt);
  }

  const Report& m_report;
  const Report* m_baseline;
  std::vector<std::string> m_labels;
  std::vector<const KernelReport*> m_partners;
  std::vector<bool> m_is_listed;
  std::set<std::string> m_names;
  std::map<Selector, std::vector<size_t>> m_index;
  std::map<std::string, std::vector<std::string>> m_names_by_pattern;
};

void check_part(const PartBudget& budget, const Report& report, const Report* baseline,
                std::vector<LimitResult>& results) {
  const Traffic measured = traffic_of(budget.part, report);
  const Traffic before = baseline != nullptr ? traffic_of(budget.part, *baseline) : Traffic();
  for (const Limit& limit : budget.limits) {
    judge(results.emplace_back(LimitResult{.subject = budget.part.label(), .live = true}), limit,
          figure_of(measured, limit.direction), figure_of(before, limit.direction));
  }
}

void require_limits(const Budget& budget, bool has_baseline) {
  std::vector<Limit> limits = budget.run_limits;
  for (const KernelBudget& kernel : budget.kernels)
    limits.insert(limits.end(), kernel.limits.begin(), kernel.limits.end());
  for (const PartBudget& part : budget.parts) limits.insert(limits.end(), part.limits.begin(), part.limits.end());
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
  if (live) return figure_of(undisturbed_live(kernel), direction);
  if (direction == Direction::total) return cold_total(kernel);
  return direction == Direction::read ? cold_read(kernel) : cold_written(kernel);
}

Figure copied_bytes(const Report& report) {
  double bytes = 0;
  for (const KernelReport& transfer : report.transfers) {
    if (transfer.copy_bytes == 0) return {.missing = "the run has copies or memsets whose sizes were not recorded"};
    bytes += static_cast<double>(transfer.launches) * static_cast<double>(transfer.copy_bytes);
  }
  return {bytes};
}

CheckResult check_budget(const Budget& budget, const Report& report, const Report* baseline) {
  require_limits(budget, baseline != nullptr);
  CheckResult result{budget.file};
  Checker checker(report, baseline);
  std::vector<LimitResult> of_kernels;
  for (const KernelBudget& kernel : budget.kernels) checker.check_kernels(kernel, of_kernels);
  for (const Limit& limit : budget.run_limits) checker.check_run(limit, result.limits);
  for (const PartBudget& part : budget.parts) check_part(part, report, baseline, result.limits);
  std::ranges::move(of_kernels, std::back_inserter(result.limits));
  require_whole(report, "whole run", result.limits);
  if (baseline != nullptr) require_whole(*baseline, "baseline", result.limits);
  return result;
}

}  // namespace dramlens::report
