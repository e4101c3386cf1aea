#include "doctor/routes.h"

#include <array>

#include "base/text.h"
#include "base/units.h"

namespace dramlens::doctor {

std::string describe_route(std::string_view code) {
  constexpr const char* across_sockets = "PCIe and the link between CPU sockets, the slowest route";
  constexpr std::array<std::pair<std::string_view, const char*>, 6> pcie_routes{{
      {"PIX", "PCIe, through at most one bridge"},
      {"PXB", "PCIe, through several bridges but not the CPU"},
      {"PHB", "PCIe, through the CPU's host bridge"},
      {"NODE", "PCIe, through two host bridges of one NUMA node"},
      {"SYS", across_sockets},
      {"SOC", across_sockets},  // its name in older drivers
  }};
  for (const auto& [known, meaning] : pcie_routes) {
    if (code == known) return meaning;
  }
  const auto links = code.starts_with("NV") ? parse_number<uint16_t>(code.substr(2)) : std::nullopt;
  return links ? counted(*links, "NVLink", "bonded NVLinks") : "";
}

}  // namespace dramlens::doctor
