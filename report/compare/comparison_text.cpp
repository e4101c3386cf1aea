#include <fmt/format.h>

#include <cmath>
#include <map>

#include "base/units.h"
#include "report/compare/comparison.h"
#include "report/render/text_parts.h"

namespace dramlens::report {
namespace {

using Format = std::string (*)(double);

std::string difference_text(const Change& change, Format format) {
  if (!change.comparable()) return {};
  if (!change.significant()) return "within noise";
  std::string text = (change.delta() > 0 ? "+" : "") + format(change.delta());
  if (*change.before.value <= change.noise) return text;
  return fmt::format("{} ({}{})", text, change.delta() > 0 ? "+" : "",
                     format_percent(change.delta() / *change.before.value));
}

void add_change(TextTable& table, const std::string& name, const Change& change, Format format) {
  if (!change.before.value && !change.after.value) return;
  const auto side = [&](const Figure& figure) {
    return figure.value ? (figure.basis == Basis::estimated ? "~" : "") + format(*figure.value) : "-";
  };
  const Ink direction = change.delta() > 0 ? Ink::red : Ink::green;
  table.add({name, side(change.before), side(change.after), difference_text(change, format)},
            change.significant() ? direction : Ink::plain);
  for (const CauseChange& cause : change.causes)
    table.add({fmt::format("  {}", to_string(cause.cause)), "", "", signed_bytes_text(cause.bytes)});
}

TextTable table_with_heading(const char* heading) {
  TextTable table("lrrl");
  table.add({fmt::format("{:28}", heading), fmt::format("{:>10}", "old"), fmt::format("{:>10}", "new"), "change"},
            Ink::dim);
  return table;
}

std::string title_of(const ComparedEntry& entry) {
  if (entry.outcome == Outcome::added) return entry.after.label + " (added)";
  if (entry.outcome == Outcome::removed) return entry.before.label + " (removed)";
  std::string title = entry.before.label;
  if (entry.after.label != title) title += " -> " + entry.after.label;
  return entry.matched_by == "exact" ? title : fmt::format("{} (matched by {})", title, entry.matched_by);
}

void write_entry(const ComparedEntry& entry, std::ostream& out, const TextStyle& style) {
  out << '\n' << style.paint(title_of(entry), Ink::bold) << '\n';
  TextTable table = table_with_heading(entry.per_launch ? "a launch" : "all launches");
  if (entry.before.launches != entry.after.launches) {
    table.add({"launches", format_count(entry.before.launches), format_count(entry.after.launches)});
  }
  add_change(table, "time", entry.time, format_duration);
  add_change(table, entry.cold ? "cold DRAM read" : "live DRAM read", entry.read, format_bytes);
  add_change(table, entry.cold ? "cold DRAM write + deferred" : "live DRAM write", entry.write, format_bytes);
  if (needs_total(entry.read, entry.write, entry.total))
    add_change(table, entry.cold ? "cold DRAM total" : "live DRAM total", entry.total, format_bytes);
  if (entry.cold && entry.live_read.significant()) add_change(table, "live DRAM read", entry.live_read, format_bytes);
  if (entry.cold && entry.live_write.significant())
    add_change(table, "live DRAM write", entry.live_write, format_bytes);
  if (entry.per_launch && !entry.matched_by.empty() && entry.before.launches != entry.after.launches) {
    add_change(table, "reads of all launches", entry.run_read, format_bytes);
    add_change(table, "writes of all launches", entry.run_write, format_bytes);
    if (needs_total(entry.read, entry.write, entry.total))
      add_change(table, "total of all launches", entry.run_total, format_bytes);
  }
  out << table.render(2, style);
  if (!entry.before.caveat.empty()) out << wrap(entry.before.caveat, "  Old: ", style.width);
  if (!entry.after.caveat.empty()) out << wrap(entry.after.caveat, "  New: ", style.width);
}

}  // namespace

void render_comparison_text(const Comparison& comparison, std::ostream& out, const TextStyle& style) {
  out << style.paint(fmt::format("{} -> {}", comparison.old_run, comparison.new_run), Ink::bold) << '\n';
  for (const std::string& warning : comparison.warnings) out << wrap(warning, "  Note: ", style.width);
  for (const std::string& caveat : comparison.old_caveats) out << wrap(caveat, "  Old run: ", style.width);
  for (const std::string& caveat : comparison.new_caveats) out << wrap(caveat, "  New run: ", style.width);
  if (comparison.step) write_step_change(*comparison.step, out, style);
  TextTable totals = table_with_heading("whole run");
  add_change(totals, "kernel time", comparison.time, format_duration);
  add_change(totals, "DRAM read", comparison.read, format_bytes);
  add_change(totals, "DRAM write", comparison.write, format_bytes);
  if (needs_total(comparison.read, comparison.write, comparison.total))
    add_change(totals, "DRAM total", comparison.total, format_bytes);
  out << totals.render(2, style);

  std::map<Outcome, size_t> counts;
  size_t without_bytes = 0;
  for (const ComparedEntry& entry : comparison.entries) {
    ++counts[entry.outcome];
    if (!entry.matched_by.empty() && !entry.total.comparable()) ++without_bytes;
    if (entry.outcome != Outcome::unchanged) write_entry(entry, out, style);
  }
  out << fmt::format("\n{} changed, {} added, {} removed, {} within noise.\n", counts[Outcome::changed],
                     counts[Outcome::added], counts[Outcome::removed], counts[Outcome::unchanged]);
  if (without_bytes > 0) {
    out << fmt::format("For {}, bytes were not measured in both runs and are not compared.\n",
                       counted(without_bytes, "entry", "entries"));
  }
}

}  // namespace dramlens::report
