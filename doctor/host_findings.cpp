#include "doctor/host_findings.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace dramlens::doctor {
namespace {

// Half the lanes, or one PCIe generation less, halve the rate.
constexpr double suspect_share = 0.6;

using HostRate = std::optional<double> HostLink::*;

double usual_rate(const std::vector<HostLink>& links, const std::string& model, HostRate rate) {
  std::vector<double> rates;
  for (const HostLink& link : links) {
    if (link.model == model && link.*rate) rates.push_back(*(link.*rate));
  }
  std::ranges::sort(rates);
  return rates[rates.size() / 2];
}

}  // namespace

std::vector<PeerFinding> judge_host_links(const std::vector<HostLink>& links) {
  std::vector<std::string> sentences;
  for (const HostLink& link : links) {
    for (const HostRate rate : {&HostLink::to_gpu_bytes_per_second, &HostLink::to_host_bytes_per_second}) {
      if (!(link.*rate)) continue;
      const double usual = usual_rate(links, link.model, rate);
      if (*(link.*rate) >= suspect_share * usual) continue;
      sentences.push_back(fmt::format("GPU {} copies {} the host at {:.2f} GB/s, against {:.2f} GB/s for its like.",
                                      link.gpu, rate == &HostLink::to_gpu_bytes_per_second ? "from" : "to",
                                      *(link.*rate) / 1e9, usual / 1e9));
    }
  }
  if (sentences.empty()) return {};
  return {{.id = "host-slow",
           .text = fmt::format("{}", fmt::join(sentences, " ")),
           .next_step = "Compare the GPUs' PCIe width and generation under load (`nvidia-smi -q`): the slot may have "
                        "fewer lanes, or the card may sit badly. Other work on the machine has the same effect."}};
}

}  // namespace dramlens::doctor
