#include <fmt/format.h>

#include "base/units.h"
#include "report/findings/findings.h"

namespace dramlens::report {

std::optional<Finding> rules::no_traffic(const Subject& subject) {
  const Evidence& evidence = subject.evidence;
  const size_t pointers = evidence.study ? evidence.study->buffers.size() : 0;
  const double expected = evidence.shape.expected_read.value_or(0) + evidence.shape.expected_write.value_or(0);
  if (evidence.sm_traffic() != 0 || (pointers == 0 && expected == 0)) return std::nullopt;
  return Finding{
      "no-traffic",
      fmt::format(
          "Its threads load and store 0 bytes, although {}. The compiler removes accesses whose result is never "
          "stored, and a bounds check may exclude every thread.",
          expected > 0 ? "you expect " + format_bytes(expected) : "its arguments point to device memory"),
      "Make the result reach memory, and check the sizes that are passed.", true, subject.over_the_run(expected)};
}

}  // namespace dramlens::report
