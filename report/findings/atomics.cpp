#include <fmt/format.h>

#include "base/units.h"
#include "report/findings/findings.h"

namespace dramlens::report {

std::optional<Finding> rules::atomics(const Subject& subject) {
  const auto sent = subject.write(Cause::atomics);
  const auto fetched = subject.read(Cause::atomics);
  if (!subject.is_worth_telling(sent)) return std::nullopt;
  if (!fetched) {
    return Finding{
        "atomics",
        fmt::format("Its atomics send {} to L2 in a launch. What they make it read from DRAM was not counted.",
                    format_bytes(*sent)),
        "Combine them within the warp first, or use a plain store if one thread can own each output.", true, 0};
  }
  if (*sent > 4 * *fetched) {
    return Finding{
        "atomics",
        fmt::format("Its atomics send {} to L2 in a launch, most of it to the same addresses again and again.",
                    format_bytes(*sent)),
        "Combine them within the warp or in shared memory first.", true,
        subject.is_worth_telling(fetched) ? subject.over_the_run(*fetched) : 0};
  }
  return Finding{
      "atomics",
      fmt::format("Its atomics send {} to L2 in a launch, and make it read {} from DRAM that a plain store would not.",
                  format_bytes(*sent), format_bytes(*fetched)),
      "If one thread can own each output, use a plain store.", true, subject.over_the_run(*fetched)};
}

}  // namespace dramlens::report
