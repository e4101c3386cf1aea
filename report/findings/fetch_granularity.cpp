#include <fmt/format.h>

#include "base/units.h"
#include "report/findings/findings.h"

namespace dramlens::report {

std::optional<Finding> rules::fetch_granularity(const Subject& subject) {
  const auto unasked = subject.read(Cause::fetch_granularity);
  const auto hits = subject.read(Cause::l2_hits);
  if (!unasked || !hits) return std::nullopt;
  // A sector that came unasked and was then used shows as a hit.
  const double unused = *unasked + *hits;
  if (!subject.is_worth_telling(unused)) return std::nullopt;
  return Finding{
      "fetch-granularity",
      fmt::format("{} of the {} that a launch reads from DRAM is never used. L2 fetches 64 bytes at a time, and the "
                  "kernel asks for only one 32-byte half.{}",
                  format_bytes(unused), format_bytes(subject.cold_read()), subject.culprit(&BufferTraffic::dram_read)),
      "Pack the data that is read together into aligned pieces of 64 bytes or more.", true,
      subject.over_the_run(unused)};
}

}  // namespace dramlens::report
