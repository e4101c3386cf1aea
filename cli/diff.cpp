// dramlens diff: what changed between two runs.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <memory>

#include "base/messages.h"
#include "cli/commands.h"
#include "cli/output_choice.h"
#include "config/output/output_folder.h"
#include "report/analysis/analyze.h"
#include "report/compare/comparison.h"
#include "report/program/view_diff.h"
#include "report/render/output_file.h"

namespace dramlens::cli {
namespace {

constexpr const char* default_diff_page = "dramlens-diff.html";

struct DiffRequest {
  std::string old_run;
  std::string new_run;
  OutputChoice output;
  std::vector<std::string> pairs;
  bool by_nvtx = false;
  std::string view = "kernel";
};

report::UserPair parse_pair(const std::string& text) {
  const size_t equals = text.find('=');
  if (equals == std::string::npos || equals == 0 || equals + 1 == text.size()) {
    throw std::runtime_error(fmt::format("--pair: \"{}\" needs two names, as in --pair naive=tiled.", text));
  }
  return {text.substr(0, equals), text.substr(equals + 1)};
}

std::vector<std::filesystem::path> profiles_to_compare(const std::string& run, const std::string& output) {
  std::vector<std::filesystem::path> profiles = config::find_profiles(run);
  refuse_to_overwrite(output, profiles);
  return profiles;
}

report::Comparison compare(const DiffRequest& request, const std::string& output) {
  report::CompareOptions options{.by_nvtx = request.by_nvtx};
  for (const std::string& pair : request.pairs) options.pairs.push_back(parse_pair(pair));
  const auto old_profiles = profiles_to_compare(request.old_run, output);
  const auto new_profiles = profiles_to_compare(request.new_run, output);
  report::Comparison comparison =
      report::compare_reports(report::analyze_files(old_profiles), report::analyze_files(new_profiles), options);
  comparison.old_run = request.old_run;
  comparison.new_run = request.new_run;
  if (std::filesystem::equivalent(old_profiles.front(), new_profiles.front())) {
    comparison.warnings.emplace_back(
        "Both are the same run: an output folder stands for its latest. Name an earlier one as DIR/RUN.");
  }
  return comparison;
}

void write_view_diff(const DiffRequest& request) {
  const std::string file = request.output.file_or("-");
  if (request.output.format() == "html") throw std::runtime_error("--by makes a table, as text or json.");
  const report::ViewDiff diff =
      report::compare_view(report::analyze_files(profiles_to_compare(request.old_run, file)),
                           report::analyze_files(profiles_to_compare(request.new_run, file)), request.view);
  report::write_output(file, [&](std::ostream& out) {
    if (request.output.format() == "json") return report::render_view_diff_json(diff, out);
    report::render_view_diff_text(diff, out, request.output.style());
  });
}

void write_diff(const DiffRequest& request) {
  if (request.view != "kernel") return write_view_diff(request);
  const std::string format = request.output.format();
  const std::string file = request.output.file_or(format == "html" ? default_diff_page : "-");
  const report::Comparison comparison = compare(request, file);
  report::write_output(file, [&](std::ostream& out) {
    if (format == "text") return report::render_comparison_text(comparison, out, request.output.style());
    if (format == "json") return report::render_comparison_json(comparison, out);
    report::render_comparison_html(comparison, out);
  });
  if (file == default_diff_page) tell("wrote " + file);
}

}  // namespace

void add_diff_command(CLI::App& app) {
  const auto request = std::make_shared<DiffRequest>();
  CLI::App* diff = app.add_subcommand("diff", "Say what changed between two runs, cause by cause");
  diff->add_option("old", request->old_run, "The earlier run's output folder or profile")->required()->type_name("DIR");
  diff->add_option("new", request->new_run, "The later run's")->required()->type_name("DIR");
  request->output.add_options(*diff, {"text", "json", "html"},
                              fmt::format("{} for html and standard output for the others", default_diff_page));
  CLI::Option* pair =
      diff->add_option("--pair", request->pairs, "Compare these kernels; each side is a name or regex:PATTERN")
          ->type_name("OLD=NEW")
          ->allow_extra_args(false);
  diff->add_flag("--by-nvtx", request->by_nvtx, "Compare NVTX ranges, whatever kernels they hold")->excludes(pair);
  diff->add_option("--by", request->view, "What to compare; kernel by default")
      ->check(CLI::IsMember(std::vector<std::string>(report::view_names.begin(), report::view_names.end())))
      ->excludes("--pair", "--by-nvtx");
  diff->callback([request] { write_diff(*request); });
}

}  // namespace dramlens::cli
