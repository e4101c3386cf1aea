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

}  // namespace

std::vector<std::string> tell_step(const ProgramReport& program) {
  if (!program.steps || !program.steps->dram_read.value) return {};
  const Steps& steps = *program.steps;
  const double bytes = *steps.dram_read.value + steps.dram_write.value.value_or(0);
  std::vector<std::string> sentences{fmt::format("A step moves {}{}.", format_bytes(bytes), tell_time(steps)),
                                     tell_roles(steps, bytes)};
  std::erase(sentences, "");
  return sentences;
}

}  // namespace dramlens::report
