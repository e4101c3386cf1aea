// dramlens report: explains recorded profiles in one of the formats.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <filesystem>
#include <memory>
#include <set>

#include "cli/commands.h"
#include "cli/output_choice.h"
#include "config/options/name_filter.h"
#include "config/output/output_folder.h"
#include "report/analysis/analyze.h"
#include "report/budget/budget.h"
#include "report/program/ranked_table.h"
#include "report/render/output_file.h"
#include "report/render/publish.h"
#include "report/render/render.h"
#include "report/render/text_parts.h"
#include "report/short_names.h"

namespace dramlens::cli {
namespace {

namespace fs = std::filesystem;

struct ReportRequest {
  std::vector<std::string> inputs;
  OutputChoice output;
  std::string kernel_name;
  std::string budget;
  std::string view;
  std::string source = "on";
  bool quiet = false;
};

// Overlapping arguments, as from a wildcard, must not count a process twice.
std::vector<fs::path> distinct_profiles(const std::vector<std::string>& inputs) {
  std::vector<fs::path> profiles;
  std::set<fs::path> seen;
  for (const std::string& input : inputs) {
    for (fs::path& profile : config::find_profiles(input)) {
      if (seen.insert(fs::canonical(profile)).second) profiles.push_back(std::move(profile));
    }
  }
  return profiles;
}

report::Report analyze(const ReportRequest& request, const std::string& output) {
  const std::vector<fs::path> profiles = distinct_profiles(request.inputs);
  refuse_to_overwrite(output, profiles);
  refuse_to_overwrite(output, {request.budget});
  report::AnalysisOptions options;
  options.keep_events = request.output.format() == "trace";
  options.with_sources = request.source == "on";
  if (!request.budget.empty()) options.expectations = report::expectations_of(report::read_budget(request.budget));
  if (!request.kernel_name.empty()) {
    options.keep_kernel = [filter = config::NameFilter(request.kernel_name)](const auto& name) {
      return filter.matches(name);
    };
  }
  report::Report report = report::analyze_files(profiles, options);
  if (options.keep_kernel && report.kernels.empty()) {
    throw std::runtime_error(fmt::format(
        "--kernel-name: no kernel matches \"{}\". Give a function's whole name, or regex:PATTERN for a part of it.",
        request.kernel_name));
  }
  return report;
}

// A page on more or less than the folder's run does not take the place of that run's own.
fs::path default_page(const ReportRequest& request) {
  const fs::path first = request.inputs.front();
  const std::string ending = fmt::format("{}{}.html", request.inputs.size() > 1 ? "-merged" : "",
                                         request.kernel_name.empty() ? "" : "-filtered");
  return fs::is_directory(first) ? first / ("report" + ending) : first.parent_path() / (first.stem().string() + ending);
}

// Text, unless CSV was asked for.
void write_view(const ReportRequest& request) {
  const std::string file = request.output.file_or("-");
  const std::string format = request.output.format_or("text");
  if (format != "text" && format != "csv") {
    throw std::runtime_error("--by makes a table, as text or csv. The other formats have all views at once.");
  }
  const report::Report report = analyze(request, file);
  const bool is_by_kernel = request.view == "kernel";
  if (!is_by_kernel && report::ranked_rows(report, request.view, false).empty()) {
    throw std::runtime_error(
        fmt::format("--by {}: {}.", request.view, report::why_view_is_empty(report, request.view)));
  }
  report::write_output(file, [&](std::ostream& out) {
    if (format == "csv")
      return is_by_kernel ? report::render_csv(report, out) : report::render_ranked_csv(report, request.view, out);
    const report::TextStyle style = request.output.style();
    out << (is_by_kernel
                ? report::totals_table("kernel", report.kernels, report::entry_labels(report.kernels), SIZE_MAX, style)
                : report::ranked_text(report, request.view, SIZE_MAX, style));
  });
}

void write_report(const ReportRequest& request) {
  if (!request.view.empty()) return write_view(request);
  const std::string format = request.output.format();
  const std::string file = request.output.file_or(format == "html" ? default_page(request).string() : "-");
  const report::Report report = analyze(request, file);
  if (format == "html") return report::publish_page(report, file, !request.quiet && file != "-");
  report::write_output(file, [&](std::ostream& out) {
    if (format == "text") return report::render_text(report, out, request.output.style());
    if (format == "json") return report::render_json(report, out);
    if (format == "csv") return report::render_csv(report, out);
    report::render_trace(report, out);
  });
}

}  // namespace

void add_report_command(CLI::App& app) {
  const auto request = std::make_shared<ReportRequest>();
  CLI::App* report = app.add_subcommand("report", "Explain a recorded run");
  report->add_option("run", request->inputs, "An output folder or a profile; several are merged")
      ->required()
      ->type_name("DIR");
  request->output.add_options(*report, {"html", "text", "json", "csv", "trace"},
                              "DIR/report.html for html and standard output for the others");
  report->add_option("--by", request->view, "Print one ranked table, as text or csv")
      ->check(CLI::IsMember(std::vector<std::string>(report::view_names.begin(), report::view_names.end())));
  report->add_option("--source", request->source, "With off, keep the text of source lines out of the report")
      ->check(CLI::IsMember({"on", "off"}));
  report->add_option("-k,--kernel-name", request->kernel_name, "Report on these kernels alone")
      ->type_name("[regex:]NAME");
  report->add_option("--budget", request->budget, "Start the ledgers from this budget's expected bytes")
      ->type_name("FILE");
  report->add_flag("-q,--quiet", request->quiet, "Print no summary after writing html");
  report->callback([request] { write_report(*request); });
}

}  // namespace dramlens::cli
