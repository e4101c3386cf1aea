#include "base/text.h"
#include "report/opportunities/rules.h"

namespace dramlens::report {

bool is_named(const FlowLaunch& launch, std::initializer_list<const char*> words) {
  const std::string names = lower_case(launch.kernel + " " + launch.operation);
  return std::ranges::any_of(words, [&](const char* word) { return names.find(word) != std::string::npos; });
}

// No counter tells a copy from a ReLU or an integer's increment, so here a name is part of the evidence.
std::optional<Duplication> duplication_in(const Dataflow& flow, size_t index) {
  const FlowLaunch& launch = flow.launches[index];
  const bool only_moves =
      launch.kind == WorkKind::kernel
          ? is_named(launch, {"copy", "transpose", "nchwtonhwc", "nhwctonchw", "convert", "widen"}) &&
                !is_named(launch, {"copysign"})
          : launch.kind == WorkKind::copy_on_device;
  const auto is_written = [](const Use& use) { return use.writes.has_value(); };
  if (!only_moves || !launch.is_known || launch.is_matrix_work || std::ranges::count_if(launch.uses, is_written) != 1)
    return std::nullopt;
  const auto output = std::ranges::find_if(launch.uses, is_written);
  const Moved touched = launch.touched();
  // A narrower copy pays for itself, and one into a small part of a buffer is how a cache or a halo is kept.
  const bool fills_its_output = touched.written >= 0.5 * output->size || is_named(launch, {"nchw"});
  if (output->reads || touched.read <= 0 || touched.written < 0.9 * touched.read || !fills_its_output)
    return std::nullopt;
  const double growth = touched.written / touched.read;
  return Duplication{
      {index, static_cast<size_t>(output - launch.uses.begin())},
      growth,
      growth > 1.8 && !is_named(launch, {"repeat", "expand", "reshape", "contiguous", "tile", "aten::clone"})};
}

std::vector<Candidate::Claim> claims_against(const Dataflow& flow, const Duplication& duplication) {
  std::vector<Candidate::Claim> claims;
  const size_t launch = duplication.output.launch;
  claims.reserve(flow.launches[launch].uses.size());
  for (size_t use = 0; use < flow.launches[launch].uses.size(); ++use) claims.push_back({{launch, use}, {1, 1}});
  if (duplication.growth < 1.1) return claims;
  for (const UseRef reader : flow.values[flow[duplication.output].writes.value_or(0)].readers) {
    claims.push_back({reader, {1 - 1 / duplication.growth, 0}});
  }
  return claims;
}

}  // namespace dramlens::report
