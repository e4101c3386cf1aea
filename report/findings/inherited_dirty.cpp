#include <fmt/format.h>

#include <algorithm>

#include "base/units.h"
#include "report/findings/findings.h"

namespace dramlens::report {

std::optional<Finding> rules::inherited_dirty(const Subject& subject) {
  const KernelReport& entry = subject.entry;
  const std::optional<Stores> stored =
      entry.deferred_write.value ? Stores{subject.cold_written()} : subject.evidence.live_stores();
  const Figure& written = entry.live.dram_write;
  if (subject.evidence.live.launches == 0 || !stored || !written.value) return std::nullopt;
  const double excess = *written.value - stored->bytes;
  if (excess < std::max({65536.0, written.noise, 0.05 * stored->bytes})) return std::nullopt;
  return Finding{
      "inherited-dirty",
      fmt::format(
          "DRAM wrote {} during a launch that stored only {}. At least {} of that is inherited: dirty lines that "
          "earlier work left in L2, written back when this kernel needed the room, or another client's writes.{}",
          format_bytes(*written.value), format_bytes(stored->bytes), format_bytes(excess),
          stored->lacks_atomics
              ? " Atomics were not counted, so if the kernel has any, their writes are in that figure too."
              : ""),
      "Nothing needs changing in this kernel. Those bytes belong to the work before it.", false,
      subject.over_the_run(excess)};
}

}  // namespace dramlens::report
