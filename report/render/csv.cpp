#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <set>

#include "report/render/csv_cells.h"
#include "report/render/render.h"
#include "report/short_names.h"

namespace dramlens::report {
namespace {

std::string number_cell(const std::optional<double>& value) {
  return value && std::isfinite(*value) ? fmt::format("{}", *value) : "";
}

struct Row {
  std::vector<std::string> headings;
  std::vector<std::string> cells;

  void add(std::string heading, std::string cell) {
    headings.push_back(std::move(heading));
    cells.push_back(std::move(cell));
  }
  void add_figure(const std::string& heading, const Figure& figure) {
    add(heading, number_cell(figure.value));
    add(heading + "_basis", figure.value ? to_string(figure.basis) : "");
  }
};

Row row_of(const KernelReport& kernel, const std::string& short_name) {
  std::vector<std::string_view> ranges;
  for (const NvtxShare& share : kernel.nvtx) {
    if (!share.path.empty()) ranges.emplace_back(share.path);
  }
  std::set<std::string_view> findings;
  for (const Finding& finding : kernel.findings) findings.emplace(finding.id);

  Row row;
  row.add("name", text_cell(kernel.name));
  row.add("short_name", text_cell(short_name));
  row.add("kind", to_string(kernel.kind));
  row.add("variant", text_cell(kernel.variant));
  row.add("graph", text_cell(kernel.graph));
  row.add("grid", kernel.grid[0] == 0 ? "" : fmt::format("{}", fmt::join(kernel.grid, "x")));
  row.add("block", kernel.block[0] == 0 ? "" : fmt::format("{}", fmt::join(kernel.block, "x")));
  row.add("launches", std::to_string(kernel.launches));
  row.add("total_ns", std::to_string(kernel.total_ns));
  row.add_figure("total_read", kernel.total_read);
  row.add_figure("total_write", kernel.total_write);
  row.add_figure("live_dram_read", kernel.live.dram_read);
  row.add_figure("live_dram_write", kernel.live.dram_write);
  row.add_figure("cold_dram_read", kernel.cold.dram_read);
  row.add_figure("cold_dram_write", kernel.cold.dram_write);
  row.add_figure("cold_dram_write_deferred", kernel.deferred_write);
  row.add_figure("warm_dram_read", kernel.warm.dram_read);
  row.add_figure("warm_dram_write", kernel.warm.dram_write);
  row.add_figure("bytes_per_second", kernel.throughput.bytes_per_second);
  row.add_figure("flops", kernel.throughput.flops);
  row.add("study_method", text_cell(kernel.study_method));
  row.add("live_caveat", text_cell(kernel.live.caveat));
  row.add("findings", text_cell(fmt::format("{}", fmt::join(findings, " "))));
  row.add("nvtx", text_cell(fmt::format("{}", fmt::join(ranges, " | "))));
  row.add("call_site", text_cell(kernel.call_site));
  row.add("gpu", text_cell(kernel.gpu));
  row.add("total_write_by_others", number_cell(kernel.total_write_by_others));
  row.add_figure("total_dram", kernel.total_dram());
  row.add_figure("live_dram_total", kernel.live.dram_total());
  row.add_figure("cold_dram_total", kernel.cold.dram_total());
  row.add("bottleneck", kernel.bottleneck.id);
  return row;
}

}  // namespace

void render_csv(const Report& report, std::ostream& out) {
  out << fmt::format("{}\n", fmt::join(row_of({}, "").headings, ","));
  for (const auto* entries : {&report.kernels, &report.transfers}) {
    const std::vector<std::string> names = short_names(*entries);
    for (size_t i = 0; i < names.size(); ++i) {
      out << fmt::format("{}\n", fmt::join(row_of((*entries)[i], names[i]).cells, ","));
    }
  }
}

}  // namespace dramlens::report
