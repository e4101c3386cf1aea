#include <fmt/format.h>

#include "base/units.h"
#include "report/findings/findings.h"

namespace dramlens::report {

std::optional<Finding> rules::warm_l2(const Subject& subject) {
  const auto line = subject.entry.cold_to_live.read_line(Cause::warm_l2);
  if (!line) return std::nullopt;
  const double saved = -*line;
  if (saved < 4096 || saved < subject.cold_read() / 4) return std::nullopt;
  return Finding{
      "warm-l2",
      fmt::format("In the program, a launch finds {} of its {} of input already in L2, left there by earlier work.",
                  format_bytes(saved), format_bytes(subject.cold_read())),
      "Nothing needs changing, but a larger problem, or other work in between, will cost the cold figure.", false,
      subject.over_the_run(saved)};
}

}  // namespace dramlens::report
