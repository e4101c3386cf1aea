#include <fmt/format.h>

#include "base/units.h"
#include "report/findings/findings.h"

namespace dramlens::report {

std::optional<Finding> rules::ecc_fill(const Subject& subject) {
  const auto filled = subject.read(Cause::ecc_fill);
  if (!subject.is_worth_telling(filled)) return std::nullopt;
  return Finding{
      "ecc-fill",
      fmt::format("A launch reads {} from DRAM only in order to write. Its stores cover part of a 32-byte sector, and "
                  "ECC needs the rest.{}",
                  format_bytes(*filled), subject.culprit(&BufferTraffic::l2_write)),
      "Store whole sectors: have neighbouring threads write neighbouring addresses, or write whole records.", true,
      subject.over_the_run(*filled)};
}

}  // namespace dramlens::report
