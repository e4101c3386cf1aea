#include "report/program/step_words.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/units.h"

namespace dramlens::report {
namespace {

std::string tell_time(const Steps& steps) {
  const double busy_ns = steps.gpu_ns.value.value_or(0);
  if (!(steps.wall_ns.value > 0)) return fmt::format(", and keeps the GPU busy for {}", format_duration(busy_ns));
  const std::optional<double>& of_peak = steps.peak_fraction.value;
  return fmt::format(" in {}{} with the GPU busy {} of the time", format_duration(*steps.wall_ns.value),
                     of_peak ? fmt::format(": {} of peak bandwidth,", format_percent(*of_peak)) : ",",
                     format_percent(std::min(1.0, busy_ns / *steps.wall_ns.value)));
}

std::string tell_roles(const Steps& steps, double bytes) {
  const std::map<std::string, const char*> words{{"activation", "activations"}, {"parameter", "parameters"},
                                                 {"gradient", "gradients"},     {"optimizer-state", "optimizer state"},
                                                 {"other", "other tensors"},    {not_placed, "not placed"}};
  std::vector<std::pair<std::string, double>> roles(steps.bytes_by_role.begin(), steps.bytes_by_role.end());
  std::erase_if(roles, [bytes](const auto& role) { return role.second < 0.005 * bytes; });
  if (std::ranges::all_of(roles, [](const auto& role) { return role.first == "other" || role.first == not_placed; }))
    return "";
  std::ranges::stable_sort(roles, std::greater(), &std::pair<std::string, double>::second);
  std::vector<std::string> parts;
  parts.reserve(roles.size());
  for (const auto& [role, part] : roles) parts.push_back(fmt::format("{} {}", words.at(role), format_bytes(part)));
  return fmt::format("By role: {}.", fmt::join(parts, ", "));
}

std::string tell_other_bound(const Steps& steps, const Report& report) {
  if (steps.waits_for_host())
    return "The GPU waits for the host, so fewer bytes may not shorten a step. Try fewer launches or a CUDA graph.";
  double all_ns = 0;
  double arithmetic_ns = 0;
  for (const auto& [index, launches] : steps.site_launches) {
    const Site& site = report.program->sites[index];
    const double nanoseconds = steps.share_of(index, site) * static_cast<double>(site.total_ns);
    all_ns += nanoseconds;
    if (entry_at(report, *site.entries.begin()).bottleneck.id == "arithmetic") arithmetic_ns += nanoseconds;
  }
  if (arithmetic_ns <= 0.7 * all_ns) return "";
  return fmt::format("Arithmetic limits {} of the GPU's time, and fewer bytes will not shorten that.",
                     format_percent(arithmetic_ns / all_ns));
}

}  // namespace

std::vector<std::string> tell_step(const Report& report) {
  if (!report.program || !report.program->steps || !report.program->steps->dram_read.value) return {};
  const Steps& steps = *report.program->steps;
  const double bytes = steps.bytes();
  std::vector<std::string> sentences{fmt::format("A step moves {}{}.", format_bytes(bytes), tell_time(steps)),
                                     tell_other_bound(steps, report), tell_roles(steps, bytes)};
  std::erase(sentences, "");
  return sentences;
}

std::string saving_text(const Opportunity& opportunity) {
  return "~" + format_bytes(opportunity.step_bytes) +
         (opportunity.step_ns ? " and ~" + format_duration(*opportunity.step_ns) : "");
}

std::vector<std::string> tell_opportunities(const Report& report) {
  if (!report.program || report.program->opportunities.empty() || report.program->opportunities.front().is_finding)
    return {};
  const std::vector<Opportunity>& all = report.program->opportunities;
  const std::string changes = all.size() == 2 ? "both changes" : fmt::format("all {} changes", all.size());
  return {fmt::format("Look first at {}", all.front().text),
          fmt::format("Changing that would save {} a step.", saving_text(all.front())),
          fmt::format("With {}, a step would move ~{}.", all.size() == 1 ? "that done" : changes,
                      format_bytes(report.program->step_floor()))};
}

std::string opportunities_text(const Report& report, size_t most, const TextStyle& style) {
  std::string text;
  for (size_t i = 0; report.program && i < std::min(most, report.program->opportunities.size()); ++i) {
    const Opportunity& each = report.program->opportunities[i];
    text += fmt::format("  {} {}\n", i + 1,
                        style.paint(fmt::format("{}: saves {} a step", each.id, saving_text(each)), Ink::bold));
    text += wrap(each.text + " " + each.next_step, "    ", style.width);
  }
  return text;
}

}  // namespace dramlens::report
