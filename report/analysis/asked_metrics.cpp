#include "report/analysis/asked_metrics.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <iterator>
#include <sstream>

#include "base/units.h"
#include "profile/counters.h"
#include "profile/legacy_metrics.h"

namespace dramlens::report {
namespace {

const RawCounter* find(const std::vector<RawCounter>& counters, const std::string& name, std::string_view role) {
  for (const std::string& spelling : spellings_of(name)) {
    for (const RawCounter& counter : counters) {
      if (counter.name == spelling && counter.role == role) return &counter;
    }
  }
  return nullptr;
}

std::optional<double> value_of(std::vector<RawCounter>& counters, const std::string& name, const char* role) {
  const auto of_cupti = [&](const std::string& metric) {
    const RawCounter* found = find(counters, metric, role);
    return found != nullptr ? std::optional(found->value) : std::nullopt;
  };
  const std::optional<double> of_nvprof = legacy_value(name, of_cupti);
  if (!of_nvprof) return of_cupti(name);
  counters.push_back({name, role, *of_nvprof, {}});
  return of_nvprof;
}

}  // namespace

std::vector<std::string> asked_metrics(const std::string& settings) {
  std::istringstream words(settings);
  std::string list;
  for (std::string word; words >> std::quoted(word, '\'');) {
    if (word == "--metrics") words >> std::quoted(list, '\'');
  }
  std::ranges::replace(list, ',', ' ');
  std::istringstream names(list);
  return {std::istream_iterator<std::string>(names), {}};
}

std::string tell_asked_metrics(const std::vector<std::string>& names, std::vector<RawCounter>& counters) {
  std::vector<std::string> told;
  for (const std::string& name : names) {
    for (const char* role : {"cold", "live"}) {
      const std::optional<double> value = value_of(counters, name, role);
      if (!value) continue;
      const std::string number = std::abs(*value) >= 1000 ? format_count(*value) : fmt::format("{:.4g}", *value);
      told.push_back(fmt::format("`{}` is {} {}", name, number, role));
    }
  }
  return told.empty() ? "" : fmt::format("In a launch, with no floor subtracted, {}.", fmt::join(told, "; "));
}

}  // namespace dramlens::report
