#include <fmt/format.h>

#include <algorithm>

#include "base/units.h"
#include "report/findings/findings.h"

namespace dramlens::report {

std::optional<Finding> rules::host_or_peer(const Subject& subject) {
  const Evidence& evidence = subject.evidence;
  const auto bytes = [&evidence](const Counter& counter) {
    return evidence.study ? evidence.study->counts.find(counter) : evidence.live.mean(counter);
  };
  // Whichever was counted is enough to tell of.
  const double host = bytes(counter::host_access).value_or(0);
  const double peer = bytes(counter::peer_access).value_or(0);
  // The link is tens of times slower than DRAM, so a small share is enough to matter.
  if (host + peer < std::max(65536.0, 0.02 * evidence.sm_traffic().value_or(0))) return std::nullopt;
  return Finding{
      "host-or-peer",
      fmt::format(
          "A launch moves {} to or from {} memory. Those bytes cross PCIe or NVLink, and are in no DRAM figure here.",
          format_bytes(host + peer), host >= peer ? "host" : "another GPU's"),
      "If the data is used more than once, or in scattered pieces, copy it to this GPU first.", host >= peer,
      subject.over_the_run(host + peer)};
}

}  // namespace dramlens::report
