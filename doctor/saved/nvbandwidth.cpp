#include "doctor/saved/nvbandwidth.h"

#include <fmt/format.h>

#include <algorithm>

#include "doctor/saved/nvbandwidth_results.h"
#include "report/import/input_text.h"

namespace dramlens::doctor {
namespace {

using Tests = std::vector<NvbandwidthTest>;

// For a matrix that was pasted without the lines around it.
std::string test_described_as(const std::string& description) {
  const std::map<std::string, std::string> names{
      {"memcpy CE CPU(row) -> GPU(column) bandwidth (GB/s)", "host_to_device_memcpy_ce"},
      {"memcpy CE CPU(row) <- GPU(column) bandwidth (GB/s)", "device_to_host_memcpy_ce"},
      {"memcpy CE GPU(row) -> GPU(column) bandwidth (GB/s)", "device_to_device_memcpy_read_ce"},
      {"memcpy CE GPU(row) <- GPU(column) bandwidth (GB/s)", "device_to_device_memcpy_write_ce"},
      {"Device to Device Latency SM GPU(row) <-> GPU(column) (ns)", "device_to_device_latency_sm"}};
  const auto found = names.find(description);
  return found == names.end() ? "" : found->second;
}

// The first of `names` that was run. Its matrix has one row, or with `is_square` one for each GPU.
const NvbandwidthTest* best_test(const Tests& tests, std::initializer_list<std::string_view> names, bool is_square) {
  for (const std::string_view name : names) {
    const auto test = std::ranges::find(tests, name, &NvbandwidthTest::name);
    if (test == tests.end()) continue;
    if (const auto again = std::ranges::find(test + 1, tests.end(), name, &NvbandwidthTest::name);
        again != tests.end()) {
      throw report::InputError(again->line, fmt::format("{} is also on line {}, so the file holds two runs. Put each "
                                                        "in a file of its own",
                                                        name, test->line));
    }
    const size_t width = test->rows.empty() ? 0 : test->rows[0].size();
    const bool is_ragged = std::ranges::any_of(test->rows, [&](const auto& row) { return row.size() != width; });
    if (width == 0 || is_ragged || test->rows.size() != (is_square ? width : 1)) {
      throw report::InputError(test->line, fmt::format("the matrix of {} lacks its heading or some of its rows", name));
    }
    return &*test;
  }
  return nullptr;
}

// Early versions print 0.00 where later ones print N/A.
std::optional<double> scaled_if_measured(std::optional<double> figure, double unit) {
  return figure.value_or(0) > 0 ? std::optional(*figure * unit) : std::nullopt;
}

std::vector<HostLink> host_links_in(const NvbandwidthResults& results) {
  std::map<int, HostLink> by_gpu;
  const auto add = [&](std::optional<double> HostLink::*rate, std::initializer_list<std::string_view> names) {
    const NvbandwidthTest* test = best_test(results.tests, names, false);
    for (int gpu = 0; test != nullptr && gpu < std::ssize(test->rows[0]); ++gpu) {
      const std::optional<double> measured = scaled_if_measured(test->rows[0][gpu], 1e9);
      if (measured) by_gpu.try_emplace(gpu, HostLink{gpu}).first->second.*rate = measured;
    }
  };
  add(&HostLink::to_gpu_bytes_per_second, {"host_to_device_memcpy_ce", "host_to_device_memcpy_sm"});
  add(&HostLink::to_host_bytes_per_second, {"device_to_host_memcpy_ce", "device_to_host_memcpy_sm"});
  std::vector<HostLink> links;
  for (auto& [gpu, link] : by_gpu) {
    if (results.models.contains(gpu)) link.model = results.models.at(gpu);
    links.push_back(std::move(link));
  }
  return links;
}

std::vector<collectors::PeerLink> peer_links_in(const Tests& tests) {
  std::map<std::pair<int, int>, collectors::PeerLink> by_pair;
  const auto add = [&](std::optional<double> collectors::CopySpeed::*field, double unit, const NvbandwidthTest* test) {
    if (test == nullptr) return;
    // A row's GPU does the work, so what it reads comes from the column's.
    const bool reads = test->name.find("_read_") != std::string::npos;
    for (int row = 0; row < std::ssize(test->rows); ++row) {
      for (int column = 0; column < std::ssize(test->rows); ++column) {
        if (row == column) continue;
        const auto [from, to] = reads ? std::pair(column, row) : std::pair(row, column);
        collectors::PeerLink& link = by_pair.try_emplace({from, to}, collectors::PeerLink{from, to}).first->second;
        link.on.*field = scaled_if_measured(test->rows[row][column], unit);
        link.can_access = link.on.bytes_per_second || link.on.latency_ns;  // it skips exactly the pairs without
      }
    }
  };
  add(&collectors::CopySpeed::bytes_per_second, 1e9,
      best_test(tests,
                {"device_to_device_memcpy_write_ce", "device_to_device_memcpy_read_ce",
                 "device_to_device_memcpy_write_sm", "device_to_device_memcpy_read_sm"},
                true));
  add(&collectors::CopySpeed::latency_ns, 1, best_test(tests, {"device_to_device_latency_sm"}, true));
  std::vector<collectors::PeerLink> links;
  links.reserve(by_pair.size());
  for (auto& [pair, link] : by_pair) links.push_back(std::move(link));
  return links;
}

std::vector<PeerFinding> failures_in(const NvbandwidthResults& results) {
  if (results.has_wrong_data) {
    return {{.id = "copy-corrupt",
             .text = "nvbandwidth found wrong data after a copy, and does not say between which devices.",
             .next_step = "Run `dramlens doctor` on that machine: it checks the data of each pair of GPUs, and the "
                          "IOMMU and PCIe ACS settings that usually cause this."}};
  }
  if (results.error.empty()) return {};
  return {{.id = "test-failed",
           .text = fmt::format("nvbandwidth stopped with an error: {:?}", results.error.substr(0, 300)),
           .next_step = "Run `dramlens doctor` on that machine, which checks the driver and each pair of GPUs."}};
}

}  // namespace

std::optional<NvbandwidthRun> read_nvbandwidth(std::string_view text) {
  NvbandwidthResults results;
  read_nvbandwidth_json(text, results);
  read_nvbandwidth_text(text, results);
  const auto mentions = [&](std::string_view words) { return text.find(words) != std::string_view::npos; };
  if (results.tests.empty() && !mentions("nvbandwidth Version") && !mentions("\"nvbandwidth\"")) return std::nullopt;
  for (NvbandwidthTest& test : results.tests) {
    constexpr std::string_view across_hosts = "multinode_";
    if (test.name.empty()) test.name = test_described_as(test.description);
    if (test.name.starts_with(across_hosts)) test.name.erase(0, across_hosts.size());
  }
  NvbandwidthRun run{peer_links_in(results.tests), host_links_in(results), failures_in(results)};
  if (run.links.empty() && run.host_links.empty() && run.failures.empty()) {
    throw report::InputError(
        "this run of nvbandwidth has no figures of one-way copies: those tests were waived or not chosen. Run it with "
        "-t host_to_device_memcpy_ce device_to_host_memcpy_ce device_to_device_memcpy_write_ce");
  }
  return run;
}

}  // namespace dramlens::doctor
