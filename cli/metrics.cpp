// dramlens metrics: lists what --metrics accepts.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <memory>
#include <optional>

#include "base/messages.h"
#include "cli/commands.h"
#include "cli/metrics_list.h"
#include "report/render/output_file.h"

namespace dramlens::cli {
namespace {

struct MetricsRequest {
  std::vector<std::string> words;
  std::string chip;
  std::optional<int> device;
};

std::vector<ListedMetric> cupti_metrics(const MetricsRequest& request, const MetricSearch& search) {
  if (!request.chip.empty()) return chip_metrics(request.chip, search);
  if (request.device) return chip_metrics(chip_of_gpu(*request.device), search);
  try {
    return chip_metrics(chip_of_gpu(0), search);
  } catch (const std::runtime_error& error) {
    tell(fmt::format("listing only nvprof's names, because {} --chip NAME needs no GPU.", error.what()));
    return {};
  }
}

bool list_metrics(const MetricsRequest& request) {
  const MetricSearch search(request.words);
  std::vector<ListedMetric> metrics = cupti_metrics(request, search);
  std::ranges::move(nvprof_metrics(search), std::back_inserter(metrics));
  if (metrics.empty()) tell("no metric matches. Try fewer or shorter words.");

  // A few names are very long, and would push every description off the screen.
  constexpr size_t widest = 56;
  size_t width = 0;
  for (const ListedMetric& metric : metrics) width = std::clamp(metric.name.size(), width, widest);
  report::write_output("-", [&](std::ostream& out) {
    for (const auto& [name, description] : metrics) out << fmt::format("{:{}}  {}\n", name, width, description);
  });
  return !metrics.empty();
}

}  // namespace

void add_metrics_command(CLI::App& app, int& exit_code) {
  const auto request = std::make_shared<MetricsRequest>();
  CLI::App* metrics = app.add_subcommand("metrics", "List what --metrics accepts");
  metrics->add_option("words", request->words, "List only metrics with all of these in their name or description")
      ->type_name("WORD");
  metrics->add_option("--device", request->device, "The GPU whose metrics are listed; 0 by default")
      ->type_name("N")
      ->check(CLI::NonNegativeNumber.description(""));
  metrics->add_option("--chip", request->chip, "A chip such as GH100, in place of a GPU")
      ->type_name("NAME")
      ->excludes("--device");
  metrics->callback([request, &exit_code] { exit_code = list_metrics(*request) ? 0 : 1; });
}

}  // namespace dramlens::cli
