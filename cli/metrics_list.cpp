#include "cli/metrics_list.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <stdexcept>

#include "base/text.h"
#include "profile/legacy_metrics.h"

#if DRAMLENS_HAS_CUDA
#include "collectors/cupti/metric_catalog.h"
#include "collectors/machine/gpu_access.h"
#endif

namespace dramlens::cli {

MetricSearch::MetricSearch(const std::vector<std::string>& words) {
  for (const std::string& word : words) m_words.push_back(lower_case(word));
}

bool MetricSearch::matches(const ListedMetric& metric) const {
  const std::string text = lower_case(metric.name + " " + metric.description);
  return std::ranges::all_of(m_words, [&](const std::string& word) { return text.find(word) != std::string::npos; });
}

bool MetricSearch::names(const std::string& base_name) const {
  const std::string name = lower_case(base_name);
  return std::ranges::any_of(m_words, [&](const std::string& word) { return word.substr(0, word.find('.')) == name; });
}

std::vector<ListedMetric> nvprof_metrics(const MetricSearch& search) {
  std::vector<ListedMetric> metrics;
  for (const std::string& name : legacy_metric_names()) {
    std::vector<std::string> terms;
    for (const LegacyTerm& term : legacy_terms(name)) {
      terms.push_back(term.weight == 1 ? term.metric : fmt::format("{} x {}", term.weight, term.metric));
    }
    ListedMetric metric{name, fmt::format("nvprof's name for {}", fmt::join(terms, " + "))};
    if (search.matches(metric)) metrics.push_back(std::move(metric));
  }
  return metrics;
}

#if DRAMLENS_HAS_CUDA

namespace {

std::string known_chip(const std::string& typed) {
  const std::vector<std::string> chips = collectors::supported_chips();
  const auto chip = std::ranges::find(chips, lower_case(typed), [](const auto& name) { return lower_case(name); });
  if (chip != chips.end()) return *chip;
  throw std::runtime_error(fmt::format("CUPTI knows no chip \"{}\". It knows {}.", typed, fmt::join(chips, ", ")));
}

// What people ask of a counter, a ratio and a throughput.
std::string usual_suffix(const std::vector<std::string>& suffixes) {
  for (const char* usual : {".sum", ".ratio", ".avg.pct_of_peak_sustained_elapsed"}) {
    if (std::ranges::count(suffixes, usual) > 0) return usual;
  }
  return suffixes.empty() ? "" : suffixes.front();
}

}  // namespace

std::string chip_of_gpu(int ordinal) {
  unsetenv("CUDA_INJECTION64_PATH");  // a shell set up for profiling must not have this command profiled
  return collectors::chip_of_gpu(ordinal);
}

std::vector<ListedMetric> chip_metrics(const std::string& chip, const MetricSearch& search) {
  const collectors::MetricCatalog catalog(known_chip(chip));
  std::vector<ListedMetric> metrics;
  for (const std::string& base_name : catalog.base_names()) {
    std::vector<std::string> suffixes = catalog.suffixes(base_name);
    if (!search.names(base_name)) suffixes = {usual_suffix(suffixes)};
    std::string description = catalog.description(base_name);
    if (trimmed(description).empty()) description = "(no description)";
    for (const std::string& suffix : suffixes) {
      if (ListedMetric metric{base_name + suffix, description}; search.matches(metric)) {
        metrics.push_back(std::move(metric));
      }
    }
  }
  return metrics;
}

#else

constexpr const char* no_cuda = "this dramlens was built without CUDA.";

std::string chip_of_gpu(int /*ordinal*/) {
  throw std::runtime_error(no_cuda);
}

std::vector<ListedMetric> chip_metrics(const std::string& /*chip*/, const MetricSearch& /*search*/) {
  throw std::runtime_error(no_cuda);
}

#endif

}  // namespace dramlens::cli
