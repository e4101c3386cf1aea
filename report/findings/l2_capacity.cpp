// Data that a launch reads from DRAM more than once: because it cannot fit in L2, or although it could.
#include <fmt/format.h>

#include <algorithm>

#include "base/units.h"
#include "report/findings/findings.h"

namespace dramlens::report {
namespace {

double usable_l2(const Device& device) {
  return static_cast<double>(device.l2_bytes) / std::max(device.l2_partitions, 1);
}

struct Rereads {
  double bytes = 0;
  std::string text;
};

std::optional<Rereads> rereads_of(const Subject& subject, bool of_buffers_that_fit) {
  if (!subject.evidence.study) return std::nullopt;
  double again = 0;
  const BufferEvidence* worst = nullptr;
  for (const BufferEvidence& buffer : subject.evidence.study->buffers) {
    if ((buffer.touched_extent <= usable_l2(subject.evidence.device)) != of_buffers_that_fit) continue;
    again += buffer.read_again();
    if (worst == nullptr || buffer.read_again() > worst->read_again()) worst = &buffer;
  }
  if (worst == nullptr || !subject.is_worth_telling(again)) return std::nullopt;
  return Rereads{again, fmt::format("A launch reads at least {} from DRAM a second time, because L2 had dropped it. It "
                                    "reads {} of {}, which holds at most {}.",
                                    format_bytes(again), format_bytes(worst->dram_read.value_or(0)),
                                    buffer_label(*worst), format_bytes(worst->touched_extent))};
}

}  // namespace

std::optional<Finding> rules::l2_capacity(const Subject& subject) {
  const std::optional<Rereads> rereads = rereads_of(subject, false);
  if (!rereads) return std::nullopt;
  const Device& device = subject.evidence.device;
  const std::string usable = format_bytes(usable_l2(device));
  const std::string room =
      device.l2_partitions > 1
          ? fmt::format("L2 has {}, but each of its {} partitions keeps its own copy, so one kernel can use about {}",
                        format_bytes(static_cast<double>(device.l2_bytes)), device.l2_partitions, usable)
          : "L2 holds " + usable;
  return Finding{"l2-capacity", fmt::format("{} {}.", rereads->text, room),
                 fmt::format("Work in pieces well below {}, and finish with each before the next.", usable), true,
                 subject.over_the_run(rereads->bytes)};
}

std::optional<Finding> rules::l2_eviction(const Subject& subject) {
  const std::optional<Rereads> rereads = rereads_of(subject, true);
  // That finding is about the same bytes.
  const std::optional<Finding> persistence = l2_persistence(subject);
  if (!rereads || (persistence && persistence->actionable)) return std::nullopt;
  return Finding{
      "l2-eviction",
      fmt::format("{} That would fit in L2, but the launch's other traffic pushes it out between uses.", rereads->text),
      "Order the work so that the uses of each piece are closer together, or load the data that is used "
      "only once with `__ldcs`.",
      true, subject.over_the_run(rereads->bytes)};
}

}  // namespace dramlens::report
