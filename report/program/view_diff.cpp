#include "report/program/view_diff.h"

#include <fmt/format.h>

#include <cmath>

#include "base/units.h"
#include "report/program/line_pairs.h"
#include "report/render/json_model.h"
#include "report/render/text_parts.h"

namespace dramlens::report {
namespace {

std::vector<RankedRow> rows_to_compare(const Report& report, const std::string& view, const char* which) {
  std::vector<RankedRow> rows = ranked_rows(report, view, false);
  const Figure total = report.total_dram();
  if (!rows.empty() && total.value) return rows;
  throw std::runtime_error(fmt::format("--by {}: in the {} run, {}.", view, which,
                                       rows.empty() ? why_view_is_empty(report, view) : total.missing));
}

double bytes_in(const std::optional<RankedRow>& row) {
  return row ? row->bytes.both() : 0;
}

}  // namespace

const char* RowChange::status() const {
  return !before ? "added" : !after ? "removed" : std::abs(change) > noise ? "changed" : "same";
}

ViewDiff compare_view(const Report& before, const Report& after, const std::string& view) {
  const std::vector<RankedRow> old_rows = rows_to_compare(before, view, "old");
  const std::vector<RankedRow> new_rows = rows_to_compare(after, view, "new");
  const std::map<std::string, std::string> lines = pair_lines(*before.program, *after.program);
  std::map<std::pair<std::string, std::string>, RowChange> by_name;
  const auto take = [](std::optional<RankedRow>& side, const RankedRow& row) {
    side ? side->add(row) : static_cast<void>(side = row);
  };
  for (const RankedRow& row : old_rows) take(by_name[{with_new_lines(row.name, lines), row.phase}].before, row);
  for (const RankedRow& row : new_rows) take(by_name[{row.name, row.phase}].after, row);

  ViewDiff diff{view, {}, compare_steps(before, after)};
  for (auto& [name, row] : by_name) {
    row.change = bytes_in(row.after) - bytes_in(row.before);
    row.noise = part_of(before.total_dram(), bytes_in(row.before), {}).noise +
                part_of(after.total_dram(), bytes_in(row.after), {}).noise;
    if (bytes_in(row.before) + bytes_in(row.after) > 0) diff.rows.push_back(std::move(row));
  }
  std::ranges::stable_sort(diff.rows, std::greater(), [](const RowChange& row) { return std::abs(row.change); });
  return diff;
}

void render_view_diff_text(const ViewDiff& diff, std::ostream& out, const TextStyle& style) {
  if (diff.step) write_step_change(*diff.step, out, style);
  TextTable table("llrrrl");
  table.add({diff.view, "", "old", "new", "change", ""}, Ink::dim);
  for (const RowChange& row : diff.rows) {
    const RankedRow& shown = row.after ? *row.after : *row.before;
    const std::string status = row.status();
    const std::string remark = status == "same" ? "within noise" : status == "changed" ? "" : status;
    const bool has_moved = row.before && row.before->name != shown.name && diff.view == "line";
    table.add({elide(shown.name, std::max<size_t>(style.width / 2, 24)) +
                   (has_moved ? fmt::format(" (was {})", row.before->line) : ""),
               shown.phase, row.before ? format_bytes(bytes_in(row.before)) : "-",
               row.after ? format_bytes(bytes_in(row.after)) : "-", signed_bytes_text(row.change), remark},
              status == "same" ? Ink::dim
              : row.change > 0 ? Ink::red
                               : Ink::green);
  }
  out << table.render(0, style);
}

void render_view_diff_json(const ViewDiff& diff, std::ostream& out) {
  Json json{{"format", report_format}, {"by", diff.view}};
  add_step_change(json, diff.step);
  json["rows"] = array_of(diff.rows, [&](const RowChange& row) {
    Json each{{"status", row.status()}, {"change", std::llround(row.change)}, {"noise", std::llround(row.noise)}};
    for (const auto& [side, found] : {std::pair("old", &row.before), {"new", &row.after}}) {
      if (!*found) continue;
      const RankedRow& one = **found;
      each[side] = {{"name", one.name},
                    {diff.view == "tensor" ? "role" : "phase", one.phase.empty() ? Json() : Json(one.phase)},
                    {"dram_read", std::llround(one.bytes.read)},
                    {"dram_write", std::llround(one.bytes.written)},
                    {"basis", to_string(one.basis())}};
    }
    return each;
  });
  out << json_text(json) << '\n';
}

}  // namespace dramlens::report
