#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "base/units.h"
#include "doctor/print.h"
#include "doctor/routes.h"

namespace dramlens::doctor {
namespace {

std::string heading(const std::string& text, const report::TextStyle& style) {
  return "\n" + style.paint(text, report::Ink::bold) + "\n";
}

std::string check_lines(const Check& check, const report::TextStyle& style) {
  constexpr std::array inks{report::Ink::green, report::Ink::dim, report::Ink::yellow, report::Ink::red};
  const std::string status = fmt::format("  {:8}", to_string(check.status));
  const std::string lead = fmt::format("{}{:17}", status, check.id);
  std::string lines = report::wrap(check.text, lead, style.width);
  lines.replace(0, status.size(), style.paint(status, inks.at(static_cast<size_t>(check.status))));
  if (!check.remedy.empty())
    lines += report::wrap("Remedy: " + check.remedy, std::string(lead.size(), ' '), style.width);
  return lines;
}

std::string checks_of(const Diagnosis& diagnosis, std::optional<int> gpu, const report::TextStyle& style) {
  std::string text;
  for (const Check& check : diagnosis.checks) {
    if (check.gpu == gpu) text += check_lines(check, style);
  }
  return text;
}

std::string inventory_of(const collectors::GpuFacts& gpu, const report::TextStyle& style) {
  const Device& device = gpu.device;
  const auto exact = [](int64_t bytes) { return format_count(static_cast<double>(bytes)) + " B"; };
  report::TextTable table("ll");
  table.add({"UUID", device.uuid});
  table.add({"PCI address",
             fmt::format("{} (IOMMU {}, ACS {})", device.pci_address, to_string(gpu.pci.iommu), acs_state(gpu.pci))});
  table.add({"SMs", fmt::format("{} at {} MHz", device.sm_count, device.sm_clock_khz / 1000)});
  table.add({"memory", fmt::format("{}, {} bits at {} MHz, ECC {}", exact(device.memory_bytes), device.memory_bus_bits,
                                   device.memory_clock_khz / 1000, device.ecc ? "on" : "off")});
  table.add({"L2", exact(device.l2_bytes)});
  table.add({"L2 persistence", fmt::format("at most {}, in windows of at most {}", exact(device.max_persisting_bytes),
                                           exact(device.max_window_bytes))});
  std::string limits;
  for (const collectors::Attribute& attribute : gpu.attributes)
    limits += fmt::format("{}={} ", attribute.name, attribute.value);
  return table.render(2, style) + report::wrap(limits, "  ", style.width);
}

using Cells = std::map<std::pair<int, int>, std::string>;

std::string matrix_of(const std::set<int>& gpus, Cells cells, const std::string& title,
                      const report::TextStyle& style) {
  if (cells.empty()) return {};
  report::TextTable table(std::string(gpus.size() + 1, 'r'));
  std::vector<std::string> row{"from \\ to"};
  for (const int to : gpus) row.push_back(std::to_string(to));
  table.add(row, report::Ink::dim);
  for (const int from : gpus) {
    row = {std::to_string(from)};
    for (const int to : gpus) row.push_back(cells.try_emplace({from, to}, "-").first->second);
    table.add(row);
  }
  return heading(title, style) + table.render(2, style);
}

using CellText = std::function<std::optional<std::string>(const collectors::PeerLink&)>;

// Empty if no link has such a figure.
std::string matrix_of(const std::vector<collectors::PeerLink>& links, const std::string& title,
                      const CellText& cell_text, const report::TextStyle& style) {
  std::set<int> gpus;
  Cells cells;
  for (const collectors::PeerLink& link : links) {
    gpus.insert({link.from, link.to});
    if (const auto text = cell_text(link)) cells[{link.from, link.to}] = *text;
  }
  return matrix_of(gpus, std::move(cells), title, style);
}

std::string topology_section(const MachineFacts& facts, const report::TextStyle& style) {
  if (facts.topology.size() == 1) return "\nThe topology has one GPU, so there is no route between GPUs.\n";
  std::set<int> gpus;
  std::set<std::string> codes;
  Cells cells;
  for (const GpuRoutes& row : facts.topology) {
    gpus.insert(row.gpu);
    for (const auto& [to, route] : row.routes) codes.insert(cells[{row.gpu, to}] = route);
  }
  if (cells.empty()) return {};
  std::string text = matrix_of(gpus, std::move(cells), "Routes, with GPUs numbered as nvidia-smi does", style) + "\n";
  for (const std::string& code : codes) text += fmt::format("  {:5} {}\n", code, describe_route(code));
  if (!facts.links.empty()) return text;
  return text + "\n" +
         report::wrap("A topology does not show whether its routes work. `dramlens doctor` on that machine tests them.",
                      "", style.width);
}

std::string host_section(const MachineFacts& facts, const report::TextStyle& style) {
  if (facts.host_links.empty()) return {};
  const auto rate = [](std::optional<double> value) { return value ? fmt::format("{:.2f}", *value / 1e9) : "-"; };
  report::TextTable table("rrrl");
  table.add({"GPU", "from the host", "to the host", ""}, report::Ink::dim);
  for (const HostLink& link : facts.host_links) {
    table.add({std::to_string(link.gpu), rate(link.to_gpu_bytes_per_second), rate(link.to_host_bytes_per_second),
               link.model});
  }
  return heading("Bandwidth in GB/s, with the host", style) + table.render(2, style) +
         (facts.links.empty() ? "\nThe file has no copies between GPUs to judge.\n" : "");
}

std::string peer_section(const Diagnosis& diagnosis, const report::TextStyle& style) {
  const std::vector<collectors::PeerLink>& links = diagnosis.facts.links;
  const auto scaled = [](std::optional<double> value, double unit) {
    return value ? std::optional(fmt::format("{:.2f}", *value / unit)) : std::nullopt;
  };
  const auto access = [](const collectors::PeerLink& link) {
    return link.can_access ? std::optional<std::string>(*link.can_access ? "yes" : "no") : std::nullopt;
  };
  std::string text = matrix_of(links, "Peer access", access, style);
  for (const auto mode : {&collectors::PeerLink::off, &collectors::PeerLink::on}) {
    const std::string suffix = mode == &collectors::PeerLink::on ? ", peer access on" : ", peer access off";
    text += matrix_of(
        links, "Latency in us" + suffix,
        [&](const collectors::PeerLink& link) { return scaled((link.*mode).latency_ns, 1e3); }, style);
    text += matrix_of(
        links, "Bandwidth in GB/s" + suffix,
        [&](const collectors::PeerLink& link) { return scaled((link.*mode).bytes_per_second, 1e9); }, style);
  }
  for (const collectors::PeerLink& link : links) {
    if (link.problem.empty()) continue;
    text += report::wrap(fmt::format("GPU {} to {} was not fully measured: {}.", link.from, link.to, link.problem),
                         "  ", style.width);
  }
  for (const PeerFinding& finding : diagnosis.findings) {
    text += "\n" + style.paint(finding.id, report::Ink::red) + "\n" + report::wrap(finding.text, "  ", style.width) +
            report::wrap("Remedy: " + finding.next_step, "  ", style.width);
  }
  const auto judged = [](const collectors::PeerLink& link) {
    return link.can_access.value_or(true) && (link.on.latency_ns || link.on.bytes_per_second);
  };
  if (diagnosis.findings.empty() && std::ranges::any_of(links, judged)) text += "\nPeer-to-peer copies are healthy.\n";
  if (!links.empty() &&
      std::ranges::all_of(links, [](const collectors::PeerLink& link) { return link.can_access == false; })) {
    text += "\nNo pair has peer access, so copies between GPUs go through the host.\n";
  }
  return text;
}

std::string verdict(const Diagnosis& diagnosis, const report::TextStyle& style) {
  if (!*diagnosis.can_profile)
    return style.paint("Profiling will not work until the failed checks pass.", report::Ink::red);
  const bool tested = !diagnosis.facts.self_tests.empty();
  return style.paint(tested ? "Profiling works." : "Nothing stands against profiling; the self-test would confirm it.",
                     report::Ink::green);
}

}  // namespace

std::string diagnosis_text(const Diagnosis& diagnosis, const report::TextStyle& style) {
  std::string text;
  if (!diagnosis.checks.empty()) text += heading("This machine", style) + checks_of(diagnosis, std::nullopt, style);
  for (const collectors::GpuFacts& gpu : diagnosis.facts.gpus) {
    text += heading(fmt::format("GPU {}: {}", gpu.device.ordinal, gpu.device.name), style);
    text += inventory_of(gpu, style) + "\n" + checks_of(diagnosis, gpu.device.ordinal, style);
  }
  text += topology_section(diagnosis.facts, style) + host_section(diagnosis.facts, style);
  text += peer_section(diagnosis, style);
  if (diagnosis.can_profile) text += "\n" + verdict(diagnosis, style) + "\n";
  return text.erase(0, 1);
}

}  // namespace dramlens::doctor
