#include "doctor/peer_findings.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/units.h"

namespace dramlens::doctor {
namespace {

using Links = std::vector<collectors::PeerLink>;
using Pairs = std::vector<std::pair<int, int>>;

// A healthy peer copy takes 1 to 4 us, and one staged through the host 10 to 25 us.
constexpr double suspect_latency_ns = 100e3;
constexpr double suspect_latency_ratio = 5;
constexpr double suspect_bandwidth_ratio = 0.5;
constexpr double suspect_bytes_per_second = 1e9;  // when there is nothing to compare with

bool has_slow_latency(const collectors::PeerLink& link) {
  return link.on.latency_ns.value_or(0) >
         std::max(suspect_latency_ns, suspect_latency_ratio * link.off.latency_ns.value_or(0));
}

bool has_low_bandwidth(const collectors::PeerLink& link) {
  const auto& off = link.off.bytes_per_second;
  const auto& on = link.on.bytes_per_second;
  return on && *on < (off ? suspect_bandwidth_ratio * *off : suspect_bytes_per_second);
}

bool is_slow(const collectors::PeerLink& link) {
  return link.can_access.value_or(true) && (has_slow_latency(link) || has_low_bandwidth(link));
}

template <typename Predicate>
Links links_where(const Links& links, Predicate predicate) {
  Links chosen;
  std::ranges::copy_if(links, std::back_inserter(chosen), predicate);
  return chosen;
}

Pairs pairs_of(const Links& links) {
  std::set<std::pair<int, int>> pairs;
  for (const collectors::PeerLink& link : links) pairs.emplace(std::minmax(link.from, link.to));
  return {pairs.begin(), pairs.end()};
}

std::string name_pairs(const Pairs& pairs) {
  std::string names = pairs.size() == 1 ? "GPU pair " : "GPU pairs ";
  for (size_t i = 0; i < pairs.size(); ++i) {
    if (i > 0) names += i + 1 == pairs.size() ? " and " : ", ";
    names += fmt::format("{}-{}", pairs[i].first, pairs[i].second);
  }
  return names;
}

using Field = std::optional<double> collectors::CopySpeed::*;

std::optional<double> median_of(const Links& links, collectors::CopySpeed collectors::PeerLink::*mode, Field field) {
  std::vector<double> values;
  for (const collectors::PeerLink& link : links) {
    if (const auto& value = link.*mode.*field) values.push_back(*value);
  }
  if (values.empty()) return std::nullopt;
  std::ranges::sort(values);
  return values[values.size() / 2];
}

std::string format_bandwidth(double bytes_per_second) {
  return fmt::format("{:.2f} GB/s", bytes_per_second / 1e9);
}

std::string compare(const char* subject, const Links& slow, const Links& healthy, Field field,
                    std::string (*format)(double)) {
  if (slow.empty()) return {};
  std::vector<std::string> others;
  if (const auto off = median_of(slow, &collectors::PeerLink::off, field))
    others.push_back(format(*off) + " with it off");
  if (const auto rest = median_of(healthy, &collectors::PeerLink::on, field)) {
    others.push_back(format(*rest) + " on the other pairs");
  }
  return fmt::format(" {} {} with peer access on{}{}.", subject,
                     format(*median_of(slow, &collectors::PeerLink::on, field)), others.empty() ? "" : ", against ",
                     fmt::join(others, " and "));
}

// What sysfs shows for the GPUs of some pairs.
struct Suspects {
  std::set<int> translated_gpus;
  std::set<std::string> redirecting_bridges;
  bool examined = false;
  bool iommu_unknown = false;
  bool acs_unknown = false;

  [[nodiscard]] bool iommu() const { return !examined || iommu_unknown || !translated_gpus.empty(); }
  [[nodiscard]] bool acs() const { return !examined || acs_unknown || !redirecting_bridges.empty(); }
};

Suspects suspects_for(const Pairs& pairs, const std::vector<collectors::GpuFacts>& gpus) {
  Suspects suspects;
  for (const collectors::GpuFacts& gpu : gpus) {
    const int ordinal = gpu.device.ordinal;
    if (std::ranges::none_of(pairs, [&](auto pair) { return pair.first == ordinal || pair.second == ordinal; }))
      continue;
    suspects.examined = true;
    if (gpu.pci.iommu == collectors::Iommu::translating) suspects.translated_gpus.insert(ordinal);
    suspects.iommu_unknown |= gpu.pci.iommu == collectors::Iommu::unknown;
    suspects.acs_unknown |= !gpu.pci.acs_known;
    suspects.redirecting_bridges.insert(gpu.pci.redirecting_bridges.begin(), gpu.pci.redirecting_bridges.end());
  }
  return suspects;
}

std::string describe(const Suspects& suspects) {
  if (!suspects.examined) {
    return "The suspect is the IOMMU or PCIe ACS, which send peer traffic through the CPU's root complex; saved "
           "figures do not show which.";
  }
  const std::string iommu =
      !suspects.translated_gpus.empty()
          ? fmt::format("The IOMMU translates addresses for GPU {}.", fmt::join(suspects.translated_gpus, ", "))
      : suspects.iommu_unknown ? "The IOMMU's mode is unknown."
                               : "The IOMMU is off or in passthrough mode.";
  const std::string acs =
      !suspects.redirecting_bridges.empty()
          ? fmt::format("PCIe ACS redirects peer traffic at {}.", fmt::join(suspects.redirecting_bridges, ", "))
      : suspects.acs_unknown ? "PCIe ACS is unknown: only root can read it."
                             : "PCIe ACS redirects nothing.";
  return iommu + " " + acs;
}

std::string remedy(const Suspects& suspects, bool virtual_machine) {
  std::vector<std::string> steps;
  if (virtual_machine) {
    steps.push_back(
        "This is a virtual machine, whose host needs its IOMMU and hides its own settings: ask the host's "
        "administrator to enable ATS for the GPUs or to give you GPUs that share NVLink.");
  } else {
    if (suspects.iommu()) {
      steps.push_back(
          "Ask the administrator to turn the IOMMU off (VT-d or AMD-Vi in the firmware, or intel_iommu=off or "
          "amd_iommu=off at boot) or to boot with iommu=pt.");
    }
    if (suspects.acs()) {
      steps.push_back(
          "If `sudo lspci -vvv` shows ReqRedir+ under ACSCtl on a bridge above these GPUs, have ACS turned off in the "
          "firmware.");
    }
    if (steps.empty()) steps.push_back("Check the links' width and speed (`nvidia-smi -q`) and the kernel's log.");
  }
  steps.push_back("Until then, leave peer access off for these pairs (for NCCL: NCCL_P2P_DISABLE=1).");
  return fmt::format("{}", fmt::join(steps, " "));
}

}  // namespace

std::vector<PeerFinding> judge_peer_links(const MachineFacts& facts) {
  std::vector<PeerFinding> findings;
  const auto add = [&](const char* id, const Links& links, const char* verdict, const std::string& detail) {
    if (links.empty()) return;
    const Pairs pairs = pairs_of(links);
    const Suspects suspects = suspects_for(pairs, facts.gpus);
    findings.push_back({id, pairs,
                        fmt::format("Copies on {} {}.{} {}", name_pairs(pairs), verdict, detail, describe(suspects)),
                        remedy(suspects, facts.host.virtual_machine)});
  };

  const auto corrupts = [](const collectors::PeerLink& link) {
    return link.on.intact == false || link.off.intact == false;
  };
  add("p2p-corrupt", links_where(facts.links, corrupts), "delivered wrong data",
      " Results of programs that use these GPUs together cannot be trusted.");

  const Links slow = links_where(facts.links, is_slow);
  const Links healthy = links_where(
      facts.links, [](const collectors::PeerLink& link) { return link.can_access.value_or(true) && !is_slow(link); });
  add("p2p-slow", slow, "are far too slow",
      compare("A small copy takes", links_where(slow, has_slow_latency), healthy, &collectors::CopySpeed::latency_ns,
              format_duration) +
          compare("A large copy moves", links_where(slow, has_low_bandwidth), healthy,
                  &collectors::CopySpeed::bytes_per_second, format_bandwidth));

  // A probe that fails before peer access is on, say on a GPU whose memory is full, says nothing about the link.
  const Links failed = links_where(facts.links, [](const collectors::PeerLink& link) {
    return !link.problem.empty() && link.off.intact.has_value();
  });
  add("p2p-failed", failed, "failed with peer access on",
      failed.empty() ? "" : fmt::format(" The cause: {}.", failed[0].problem));
  return findings;
}

}  // namespace dramlens::doctor
