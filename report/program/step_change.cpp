#include "report/program/step_change.h"

#include <fmt/format.h>

#include <cmath>

#include "base/units.h"
#include "report/program/line_pairs.h"
#include "report/render/text_parts.h"

namespace dramlens::report {
namespace {

std::optional<double> bytes_of_step(const Report& report) {
  if (!report.program || !report.program->steps) return std::nullopt;
  const Steps& steps = *report.program->steps;
  if (!steps.dram_read.value || !steps.dram_write.value) return std::nullopt;
  return steps.bytes();
}

// One that is still there has the same rule at one of the same lines, or in one of the same kernels.
std::vector<Opportunity> gone_from(const Report& before, const Report& after) {
  const std::map<std::string, std::string> lines = pair_lines(*before.program, *after.program);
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

double promised_by(const StepChange& change) {
  double promised = 0;
  for (const Opportunity& each : change.gone) promised += each.step_bytes;
  return promised;
}

std::string account_of(const StepChange& change) {
  std::string text =
      fmt::format("A step moved {}, and now moves {}.", format_bytes(change.old_bytes), format_bytes(change.new_bytes));
  if (!change.gone.empty()) {
    text += fmt::format(" What has gone promised {} a step, and the step changed by {}.",
                        format_bytes(promised_by(change)), signed_bytes_text(change.new_bytes - change.old_bytes));
  }
  if (change.old_steps != change.new_steps) {
    text += fmt::format(" Totals are over {} steps and over {}.", format_count(change.old_steps),
                        format_count(change.new_steps));
  }
  return text;
}

}  // namespace

std::optional<StepChange> compare_steps(const Report& before, const Report& after) {
  const std::optional<double> old_bytes = bytes_of_step(before);
  const std::optional<double> new_bytes = bytes_of_step(after);
  if (!old_bytes || !new_bytes) return std::nullopt;
  StepChange change{*old_bytes, *new_bytes, before.program->steps->count, after.program->steps->count};
  // A run without studies could not have shown them.
  if (after.program->has_dataflow) change.gone = gone_from(before, after);
  return change;
}

void write_step_change(const StepChange& change, std::ostream& out, const TextStyle& style) {
  out << wrap(account_of(change), "", style.width);
  for (const Opportunity& each : change.gone) out << wrap(each.text, "  Gone: ", style.width);
  out << '\n';
}

void add_step_change(Json& json, const std::optional<StepChange>& change) {
  json["gone"] = Json::array();
  if (!change) return;
  json["step"] = {{"old", std::llround(change->old_bytes)},
                  {"new", std::llround(change->new_bytes)},
                  {"promised", std::llround(promised_by(*change))},
                  {"text", account_of(*change)}};
  json["gone"] = array_of(change->gone, [](const Opportunity& each) {
    return Json{{"id", each.id}, {"text", each.text}, {"step_bytes", std::llround(each.step_bytes)}};
  });
}

}  // namespace dramlens::report
