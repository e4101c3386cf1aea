// synthetic_pages FOLDER: writes pages for cases that no committed recording has. Their data is made up.
// synthetic_pages FILE SHAPES: writes only the page of a training run with that many shapes and as many layers.
#include <fmt/format.h>

#include <iostream>

#include "report/compare/comparison.h"
#include "report/render/output_file.h"
#include "report/render/render.h"
#include "tests/browser/synthetic_program.h"
#include "tests/unit/report/render/synthetic_report.h"

namespace dramlens {
namespace {

// Kernel i asks for (count - i) MB; every third one wastes `waste` times as much again.
report::Report many_kernels(size_t count, double waste) {
  std::vector<report::KernelReport> kernels;
  for (size_t i = 0; i < count; ++i) {
    const double bytes = 1e6 * static_cast<double>(count - i);
    kernels.push_back(report::synthetic::kernel(fmt::format("void ns::step<{}>(float*)", i), bytes, 1e6,
                                                i % 3 == 0 ? waste * bytes : 0));
    kernels.back().nvtx = {{"forward", 4, 40'000}, {"backward", 6, 60'000}};
  }
  return report::synthetic::report(kernels);
}

// Ranks 0 to 5 of 8, two on each GPU and four on each host. Rank 2 is slow and rank 5 was killed.
report::Report broken_job() {
  report::Report job = many_kernels(4, 1);
  job.complete = false;
  job.missing_ranks = {6, 7};
  job.processes.resize(6, job.processes[0]);
  for (report::KernelReport& kernel : job.kernels) kernel.ranks.resize(6, kernel.ranks[0]);
  for (int rank = 0; rank < 6; ++rank) {
    auto& [process, devices] = job.processes[rank];
    process.rank = rank;
    process.host = fmt::format("node{}", rank / 4);
    process.complete = rank != 5;
    devices[0].uuid = fmt::format("GPU-{}", rank / 2);
    for (report::KernelReport& kernel : job.kernels) {
      kernel.ranks[rank].process = rank;
      kernel.ranks[rank].rank = rank;
    }
  }
  job.kernels[0].ranks[2].total_ns *= 3;
  job.kernels[0].ranks[2].outlier = true;
  return job;
}

// One kernel on each of two models of GPU. The first one's lookups count 1 MB more than its fills.
report::Report unlike_gpus() {
  report::Report run = many_kernels(2, 0);
  run.gpu_models.push_back({{"Slow GPU"}, "Slow GPU", report::synthetic::known(1e12), report::synthetic::known(10e12)});
  run.kernels[1].gpu_model = 1;
  for (report::KernelReport& kernel : run.kernels) kernel.gpu = run.gpu_models[kernel.gpu_model].label;
  run.kernels[0].ledger.miss_counts = {.by_lookups = 3e6, .by_fills = 2e6, .uses_fills = true};
  return run;
}

// One kernel of which only the total is known: 7 MB in each of 10 cold launches.
report::Report only_total() {
  const report::Figure unknown = report::synthetic::unknown("only reads and writes together were counted");
  report::Report run =
      report::synthetic::report({{.name = "sum",
                                  .launches = 10,
                                  .cold = {.dram_read = unknown, .dram_write = unknown, .dram_unsplit = {7e6}},
                                  .total_read = unknown,
                                  .total_write = unknown,
                                  .total_unsplit = {70e6}}});
  run.total_read = run.total_write = unknown;
  run.total_unsplit = {70e6};
  run.clients.clear();
  run.timeline.clear();
  return run;
}

void write_training_page(const std::filesystem::path& file, size_t shapes) {
  const report::Report run = report::synthetic::TrainingRun(shapes, shapes).finish();
  report::write_output(file, [&](std::ostream& out) { report::render_html(run, out); });
}

void write_pages(const std::filesystem::path& folder) {
  const std::pair<const char*, report::Report> reports[] = {
      {"hostile", report::synthetic::hostile_report()},
      {"many", many_kernels(70, 1)},
      {"job", broken_job()},
      {"unlike", unlike_gpus()},
      {"total", only_total()},
      {"program", report::synthetic::TrainingRun(4, 5).finish()},
      {"hostile_program", report::synthetic::TrainingRun(2, 5, report::synthetic::hostile_text).finish()},
      {"unmeasured", report::Report{.kernels = {{.name = "bare()"}}}},
      {"empty", report::Report{}}};
  for (const auto& entry : reports) {
    report::write_output(folder / fmt::format("{}.html", entry.first),
                         [&](std::ostream& out) { report::render_html(entry.second, out); });
    report::write_output(folder / fmt::format("{}.json", entry.first),
                         [&](std::ostream& out) { report::render_json(entry.second, out); });
  }
  report::Report tuned = many_kernels(70, 0);
  tuned.kernels.push_back(report::synthetic::hostile_report().kernels[0]);
  report::Comparison comparison = report::compare_reports(many_kernels(70, 1), tuned);
  comparison.old_run = "before";
  comparison.new_run = "after";
  report::write_output(folder / "diff.html",
                       [&](std::ostream& out) { report::render_comparison_html(comparison, out); });
}

}  // namespace
}  // namespace dramlens

int main(int argc, char** argv) try {
  if (argc != 2 && argc != 3) throw std::runtime_error("usage: synthetic_pages FOLDER, or FILE SHAPES");
  argc == 2 ? dramlens::write_pages(argv[1]) : dramlens::write_training_page(argv[1], std::stoul(argv[2]));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
