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

double step_bytes(const Steps& steps) {
  return steps.dram_read.value.value_or(0) + steps.dram_write.value.value_or(0);
}

// One that is still there has the same rule at one of the same lines, or in one of the same kernels.
std::vector<Opportunity> gone_from(const Report& before, const Report& after,
                                   const std::map<std::string, std::string>& lines) {
  const auto places_of = [](const Opportunity& each, const Report& report) {
    std::vector<std::string> places = each.lines;
    for (const size_t kernel : each.entries) {
      if (each.lines.empty() && kernel < report.kernels.size()) places.push_back(report.kernels[kernel].name);
    }
    return places;
  };
  std::set<std::pair<std::string, std::string>> remaining;
  for (const Opportunity& each : after.program->opportunities) {
    for (const std::string& place : places_of(each, after)) remaining.emplace(each.id, place);
  }
  std::vector<Opportunity> gone = before.program->opportunities;
  std::erase_if(gone, [&](const Opportunity& each) {
    return std::ranges::any_of(places_of(each, before), [&](const std::string& place) {
      return remaining.contains({each.id, with_new_lines(place, lines)});
    });
  });
  return gone;
}

double promised_by(const ViewDiff& diff) {
  double promised = 0;
  for (const Opportunity& each : diff.gone) promised += each.step_bytes;
  return promised;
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

  ViewDiff diff{view, {}, before.program->steps, after.program->steps};
  // A run without studies could not have shown them.
  if (after.program->has_dataflow) diff.gone = gone_from(before, after, lines);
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
  if (diff.old_steps && diff.new_steps) {
    const double before = step_bytes(*diff.old_steps);
    const double after = step_bytes(*diff.new_steps);
    std::string text = fmt::format("A step moved {}, and now moves {}.", format_bytes(before), format_bytes(after));
    if (diff.old_steps->count != diff.new_steps->count) {
      text += fmt::format(" The rows are totals over {} steps and over {}.", format_count(diff.old_steps->count),
                          format_count(diff.new_steps->count));
    }
    if (!diff.gone.empty())
      text += fmt::format(" What has gone promised {} a step, and the step changed by {}.",
                          format_bytes(promised_by(diff)), signed_bytes_text(after - before));
    out << wrap(text, "", style.width);
    for (const Opportunity& each : diff.gone) out << wrap(each.text, "  Gone: ", style.width);
    out << '\n';
  }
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
  if (diff.old_steps && diff.new_steps) {
    json["step"] = {{"old", std::llround(step_bytes(*diff.old_steps))},
                    {"new", std::llround(step_bytes(*diff.new_steps))},
                    {"promised", std::llround(promised_by(diff))}};
  }
  json["gone"] = array_of(diff.gone, [](const Opportunity& each) {
    return Json{{"id", each.id}, {"text", each.text}, {"step_bytes", std::llround(each.step_bytes)}};
  });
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
