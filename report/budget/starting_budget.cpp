#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

#include "base/terminal_text.h"
#include "base/units.h"
#include "profile/demangle.h"
#include "report/budget/budget.h"
#include "report/budget/check.h"

namespace dramlens::report {
namespace {

// TOML cannot hold invalid UTF-8, and a file should not hold escapes, so such a name becomes a pattern.
std::string toml_name(const std::string& name) {
  std::string text;
  if (terminal_safe(name) != name || name.starts_with("regex:") || name.empty()) {
    for (const char c : name) {
      const bool plain = c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
      text += plain ? std::string(1, c) : "[^A-Za-z0-9_]";
    }
    return fmt::format("\"regex:^{}$\"", text);
  }
  for (const char c : name) text.append(c == '"' || c == '\\' ? 1 : 0, '\\').append(1, c);
  return fmt::format("\"{}\"", text);
}

// Rounded up to three significant digits.
std::string toml_size(double bytes) {
  const double step = std::pow(10, std::max(0.0, std::floor(std::log10(std::max(bytes, 1.0))) - 2));
  const double rounded = std::ceil(std::max(bytes, 0.0) / step) * step;
  return rounded < 1e5 ? fmt::format("{:.0f}", rounded) : fmt::format("\"{}\"", format_bytes(rounded));
}

// The most that any of the entries moves, if all are known.
std::optional<double> most_of(const std::vector<const KernelReport*>& entries, Direction direction, bool live) {
  double most = 0;
  for (const KernelReport* entry : entries) {
    const Figure figure = budgeted_figure(*entry, direction, live);
    if (!figure.value) return std::nullopt;
    most = std::max(most, *figure.value);
  }
  return most;
}

std::string limits_text(const std::vector<const KernelReport*>& entries, double headroom) {
  const bool live =
      std::ranges::none_of(std::array{Direction::read, Direction::write, Direction::total},
                           [&](Direction direction) { return most_of(entries, direction, false).has_value(); });
  const bool has_unsplit = std::ranges::any_of(entries, [live](const KernelReport* entry) {
    return (live ? entry->live : entry->cold).dram_unsplit.value.has_value();
  });
  std::string text;
  for (const auto& [key, direction] :
       {std::pair{"max_read", Direction::read}, {"max_write", Direction::write}, {"max_total", Direction::total}}) {
    if (direction == Direction::total && !has_unsplit) continue;
    if (const auto most = most_of(entries, direction, live))
      text += fmt::format("{} = {}\n", key, toml_size(*most * (1 + headroom)));
  }
  return live && !text.empty() ? "traffic = \"live\"\n" + text : text;
}

std::string launches_text(const std::vector<const KernelReport*>& entries, double headroom) {
  uint64_t launches = 0;
  for (const KernelReport* entry : entries) launches += entry->launches;
  return fmt::format("max_launches = {}\n", launches + static_cast<uint64_t>(headroom * static_cast<double>(launches)));
}

// Counts and sizes are exact in every mode. A run's DRAM totals are not, so they would fail by chance.
std::string run_text(const Report& report, double headroom) {
  std::string text = "\n[run]\nmax_unlisted_launches = 0\n";
  const bool is_imported = !report.processes.empty() && report.processes.front().process.mode == "import";
  if (const auto copied = copied_bytes(report).value; copied && !is_imported) {
    text += fmt::format("max_copied = {}\n", toml_size(*copied * (1 + headroom)));
  }
  return text;
}

}  // namespace

std::string starting_budget(const Report& report, double headroom) {
  // Sorted by name, so that a budget written again differs only where the program does.
  std::map<std::tuple<std::string, Dim3, Dim3>, std::vector<const KernelReport*>> shapes;
  std::map<std::string, std::vector<const KernelReport*>> entries_by_name;
  std::map<std::string, std::set<std::string>> names_by_function;
  for (const KernelReport& entry : report.kernels) {
    shapes[{entry.name, entry.grid, entry.block}].push_back(&entry);
    entries_by_name[entry.name].push_back(&entry);
    names_by_function[function_name(entry.name)].insert(entry.name);
  }
  std::map<std::string, size_t> shapes_by_name;
  for (const auto& [shape, entries] : shapes) ++shapes_by_name[std::get<0>(shape)];

  std::string text =
      fmt::format("# As measured, plus {}. A kernel's DRAM bytes are for one launch, deferred writes included.\n",
                  format_percent(headroom));
  text += run_text(report, headroom);
  bool any_limit = false;
  for (const auto& [shape, entries] : shapes) {
    const auto& [name, grid, block] = shape;
    const std::string function = function_name(name);
    const bool function_suffices = !function.empty() && names_by_function[function].size() == 1;
    const std::string limits = limits_text(entries, headroom);
    any_limit |= !limits.empty();
    text += fmt::format("\n[[kernel]]\nname = {}\n", toml_name(function_suffices ? function : name));
    const bool has_own_shape = shapes_by_name[name] > 1 && grid[0] != 0 && block[0] != 0;
    if (has_own_shape) {
      text += fmt::format("grid = [{}]\nblock = [{}]\n", fmt::join(grid, ", "), fmt::join(block, ", "));
    }
    text += limits.empty() ? "# Its bytes were not measured.\n" : limits;
    text += launches_text(has_own_shape ? entries : entries_by_name[name], headroom);
  }
  if (!any_limit)
    throw BudgetError("no kernel's DRAM bytes were measured in this profile, so there is nothing to budget.");
  return text;
}

}  // namespace dramlens::report
