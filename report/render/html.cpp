#include <fmt/format.h>

#include <algorithm>
#include <sstream>
#include <utility>

#include "report/program/program.h"
#include "report/render/page.h"
#include "report/render/render.h"
#include "report/short_names.h"

namespace dramlens::report {
namespace {

constexpr size_t entries_per_block = 32;
constexpr size_t plain_text_kernels = 50;

// The lowest, middle and highest of a quantity over the ranks.
void put_range(Json& object, const char* field, std::vector<double> values) {
  if (values.empty()) return;
  std::sort(values.begin(), values.end());
  Json& range = object[field];
  range["low"] = json_number(values.front());
  range["median"] = json_number((values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2);
  range["high"] = json_number(values.back());
}

Json across_ranks(const std::vector<RankShare>& ranks) {
  std::vector<double> times;
  std::vector<double> reads;
  std::vector<double> writes;
  Json outliers = Json::array();
  for (const RankShare& share : ranks) {
    times.push_back(static_cast<double>(share.total_ns));
    if (share.dram_read) reads.push_back(*share.dram_read);
    if (share.dram_write) writes.push_back(*share.dram_write);
    if (share.outlier) outliers.push_back(share.process);
  }
  Json json;
  json["count"] = ranks.size();
  json["outliers"] = std::move(outliers);
  put_range(json, "total_ns", std::move(times));
  put_range(json, "dram_read", std::move(reads));
  put_range(json, "dram_write", std::move(writes));
  return json;
}

// What the tables and charts of the whole run need of an entry, so that opening the page unpacks no details.
Json row_json(const KernelReport& kernel, const Json& detail, bool is_job) {
  Json row = object_with_room(24);
  for (const char* field :
       {"name", "short_name", "kind", "variant", "graph", "gpu_model", "launches", "total_ns", "time_basis", "nvtx"}) {
    row[field] = detail.at(field);
  }
  row["gpu"] = kernel.gpu;
  row["shape"] = launch_label(kernel);
  put_figure(row, "total_read", kernel.total_read);
  put_figure(row, "total_write", kernel.total_write);
  put_figure(row, "total_dram", kernel.total_dram());
  put_figure(row, "peak_fraction", kernel.throughput.peak_fraction);
  put_figure(row, "flops_per_second", kernel.throughput.flops_per_second);
  put_figure(row, "bytes_per_flop", kernel.throughput.bytes_per_flop);
  row["bottleneck"] = kernel.bottleneck.id;
  if (is_job) row["across_ranks"] = across_ranks(kernel.ranks);
  return row;
}

// The page sums the sites itself, so it needs no rows of scopes. It folds repeated layers as the text does.
void fit_program_to_page(Json& run) {
  run.erase("scopes");
  for (const char* field : {"frames", "tensors"}) {
    if (!run.contains(field)) continue;
    for (Json& named : run[field]) {
      named["folded"] = fold_layers(named["name"]);
      named.erase("kernels");
      named.erase("transfers");
    }
  }
}

std::string title_of(const Report& report) {
  if (report.processes.empty() || report.processes.front().process.command.empty()) return "dramlens report";
  return elide(report.processes.front().process.command, 80) + " - dramlens";
}

}  // namespace

void render_html(const Report& report, std::ostream& out) {
  std::ostringstream plain_text;
  render_text(report, plain_text, {}, plain_text_kernels);
  Page page(out, title_of(report), plain_text.str());

  // Transfers follow the kernels, so that Finding::kernel is an index into the rows too.
  Json rows = Json::array();
  Json block = Json::array();
  const size_t entry_count = report.kernels.size() + report.transfers.size();
  for (const auto* entries : {&report.kernels, &report.transfers}) {
    const std::vector<std::string> names = short_names(*entries);
    for (size_t i = 0; i < names.size(); ++i) {
      block.push_back(kernel_json((*entries)[i], names[i]));
      rows.push_back(row_json((*entries)[i], block.back(), report.processes.size() > 1));
      if (block.size() == entries_per_block || rows.size() == entry_count) {
        page.add_data(fmt::format("entries-{}", (rows.size() - 1) / entries_per_block),
                      std::exchange(block, Json::array()));
      }
    }
  }
  Json run = run_json(report);
  fit_program_to_page(run);
  run["entries_per_block"] = entries_per_block;
  run["rows"] = std::move(rows);
  page.add_data("run", std::move(run));
  page.finish();
}

}  // namespace dramlens::report
