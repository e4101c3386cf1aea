// dramlens check: holds a run against a budget, or writes one.
#include "report/budget/check.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <filesystem>
#include <memory>
#include <optional>

#include "base/messages.h"
#include "cli/commands.h"
#include "cli/output_choice.h"
#include "config/output/output_folder.h"
#include "report/budget/sizes.h"
#include "report/render/output_file.h"

namespace dramlens::cli {
namespace {

namespace fs = std::filesystem;

struct CheckRequest {
  std::string run;
  std::string budget;
  std::string baseline;
  std::string new_budget;
  std::string headroom = "5%";
  OutputChoice output;
};

void write_starting_budget(const CheckRequest& request) {
  const std::optional<double> headroom = report::parse_percentage(request.headroom);
  if (!headroom)
    throw report::SizeError(fmt::format("--headroom: write \"{}\" as a percentage, like 5%.", request.headroom));
  if (request.new_budget != "-" && fs::is_regular_file(request.new_budget)) {
    throw report::BudgetError(request.new_budget +
                              " exists, and may hold your own limits. Delete it, or choose another name.");
  }
  const report::Report report = report::analyze_files(config::find_profiles(request.run));
  const std::string text = report::starting_budget(report, *headroom);
  report::write_output(request.new_budget, [&](std::ostream& out) { out << text; });
  if (!report.complete || !report.missing_ranks.empty()) tell("the recording is incomplete, so the budget may be too.");
}

std::optional<report::Report> read_baseline(const CheckRequest& request, const report::Budget& budget,
                                            const fs::path& own_profile) {
  const fs::path baseline = request.baseline.empty() ? budget.baseline.value_or("") : fs::path(request.baseline);
  if (baseline.empty()) return std::nullopt;
  const std::vector<fs::path> profiles = config::find_profiles(baseline);
  // After `run -o` into the baseline's folder, no increase could ever show.
  if (fs::equivalent(profiles.front(), own_profile)) {
    throw report::BudgetError(fmt::format(
        "the baseline {} is the run being checked. Keep the baseline in a folder of its own.", baseline.string()));
  }
  refuse_to_overwrite(request.output.file_or("-"), profiles);
  return report::analyze_files(profiles);
}

report::Standing check_run(const CheckRequest& request) {
  const report::Budget budget = report::read_budget(request.budget);
  const std::vector<fs::path> profiles = config::find_profiles(request.run);
  refuse_to_overwrite(request.output.file_or("-"), profiles);
  refuse_to_overwrite(request.output.file_or("-"), {request.budget});
  const std::optional<report::Report> baseline = read_baseline(request, budget, profiles.front());
  const report::Report report = report::analyze_files(profiles, {.expectations = report::expectations_of(budget)});
  const report::CheckResult result = report::check_budget(budget, report, baseline ? &*baseline : nullptr);
  report::write_output(request.output.file_or("-"), [&](std::ostream& out) {
    if (request.output.format() == "json") return report::render_check_json(result, out);
    report::render_check_text(result, out, request.output.style());
  });
  return result.standing();
}

}  // namespace

void add_check_command(CLI::App& app, int& exit_code) {
  const auto request = std::make_shared<CheckRequest>();
  CLI::App* check = app.add_subcommand("check", "Fail when a run moves more bytes than its budget allows");
  check->add_option("run", request->run, "An output folder or a profile")->required()->type_name("DIR");
  check->add_option("--budget", request->budget, "The limits, in TOML")->type_name("FILE");
  check
      ->add_option("--baseline", request->baseline,
                   "The run that increases are measured from, in place of the budget's")
      ->type_name("DIR");
  request->output.add_options(*check, {"text", "json"}, "standard output");
  CLI::Option* write =
      check->add_option("--write-budget", request->new_budget, "Write a budget that this run meets, and check nothing")
          ->type_name("FILE")
          ->excludes("--budget", "--baseline", "--format", "--output");
  check->add_option("--headroom", request->headroom, "What --write-budget adds to the measured bytes; 5% by default")
      ->type_name("PERCENT")
      ->needs(write);
  check->footer("The exit status is 0 within budget, 1 over it, and 2 if any limit could not be checked.");
  check->callback([request, &exit_code] {
    if (!request->new_budget.empty()) return write_starting_budget(*request);
    if (request->budget.empty()) throw report::BudgetError("give --budget FILE, or --write-budget FILE to start one.");
    exit_code = static_cast<int>(check_run(*request));
  });
}

}  // namespace dramlens::cli
