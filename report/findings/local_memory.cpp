#include <fmt/format.h>

#include <algorithm>

#include "base/units.h"
#include "report/findings/findings.h"

namespace dramlens::report {

std::optional<Finding> rules::local_memory(const Subject& subject) {
  const auto counted = subject.read_and_written(Cause::local_memory);
  if (!subject.is_worth_telling(counted) || !subject.loaded() || !subject.stored()) return std::nullopt;
  const double local = *counted;
  const double global = *subject.loaded() + *subject.stored();
  if (local < global / 4) return std::nullopt;
  const double in_dram = std::clamp(subject.cold_read() + subject.cold_written() - global, 0.0, local);
  const uint32_t each = subject.entry.local_bytes;
  return Finding{
      "local-memory",
      fmt::format("Its threads move {} of local memory{}, against {} of global memory. About {} of it reaches DRAM.",
                  format_bytes(local), each != 0 ? fmt::format(" (each has {})", format_bytes(each)) : "",
                  format_bytes(global), format_bytes(in_dram)),
      "Index private arrays only with constants, so that they stay in registers. If `nvcc -Xptxas -v` shows spills, "
      "allow more registers.",
      true, subject.over_the_run(in_dram)};
}

}  // namespace dramlens::report
