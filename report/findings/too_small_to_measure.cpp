#include <fmt/format.h>

#include <algorithm>

#include "base/units.h"
#include "report/findings/findings.h"

namespace dramlens::report {

std::optional<Finding> rules::too_small_to_measure(const Subject& subject) {
  const KernelReport& entry = subject.entry;
  const double traffic = subject.evidence.sm_traffic().value_or(0);
  const double noise = entry.cold.dram_read.value ? entry.cold.dram_read.noise + entry.deferred_write.noise
                                                  : subject.evidence.best_live().floor_noise;
  if (traffic == 0 || traffic > std::clamp(2 * noise, 2048.0, 8192.0)) return std::nullopt;
  return Finding{
      "too-small-to-measure",
      fmt::format("Its threads move only {}, and DRAM's counters are uncertain by about {}. The L1 and L2 figures are "
                  "exact; the DRAM ones are mostly noise.",
                  format_bytes(traffic), format_bytes(noise)),
      "For firmer figures, measure it on a larger input.", false, 0};
}

}  // namespace dramlens::report
