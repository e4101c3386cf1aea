#include <fmt/format.h>

#include <algorithm>

#include "base/units.h"
#include "report/findings/findings.h"

namespace dramlens::report {

std::optional<Finding> rules::l2_capacity(const Subject& subject) {
  if (!subject.evidence.study) return std::nullopt;
  double again = 0;
  const BufferEvidence* worst = nullptr;
  for (const BufferEvidence& buffer : subject.evidence.study->buffers) {
    again += buffer.read_again();
    if (worst == nullptr || buffer.read_again() > worst->read_again()) worst = &buffer;
  }
  if (!subject.is_worth_telling(again)) return std::nullopt;

  const Device& device = subject.evidence.device;
  const auto l2_bytes = static_cast<double>(device.l2_bytes);
  const std::string usable = format_bytes(l2_bytes / std::max(device.l2_partitions, 1));
  const std::string room =
      device.l2_partitions > 1
          ? fmt::format("L2 has {}, but each of its {} partitions keeps its own copy, so one kernel can use about {}",
                        format_bytes(l2_bytes), device.l2_partitions, usable)
          : "L2 holds " + usable;
  return Finding{
      "l2-capacity",
      fmt::format("A launch reads at least {} from DRAM a second time, because L2 had dropped it. It reads {} of {}, "
                  "which holds at most {}. {}.",
                  format_bytes(again), format_bytes(*worst->dram_read),
                  buffer_label(worst->first_tile.argument, worst->first_tile.name), format_bytes(worst->touched_extent),
                  room),
      fmt::format("Work in pieces well below {}, and finish with each before the next.", usable), true,
      subject.over_the_run(again)};
}

}  // namespace dramlens::report
