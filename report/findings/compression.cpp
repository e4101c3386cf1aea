#include <fmt/format.h>

#include "base/units.h"
#include "report/findings/findings.h"

namespace dramlens::report {

std::optional<Finding> rules::compression(const Subject& subject) {
  const auto lines = subject.read_and_written(Cause::compression);
  if (!lines || !subject.is_worth_telling(-*lines)) return std::nullopt;
  const double saved = -*lines;
  return Finding{
      "compression",
      fmt::format("DRAM moves {} less than L2 asks of it, because the memory is compressible and the data compresses.",
                  format_bytes(saved)),
      "Nothing needs changing. Other data may compress less, so measure with real inputs.", false,
      subject.over_the_run(saved)};
}

}  // namespace dramlens::report
