#include <fmt/format.h>

#include <algorithm>

#include "base/units.h"
#include "report/findings/findings.h"

namespace dramlens::report {

namespace {

constexpr const char* id = "l2-persistence";

double copies_in_l2(const Device& device) {
  return std::max(device.l2_partitions, 1);
}

std::optional<Finding> judge_own_window(const Subject& subject, const Study& study) {
  const Shape& shape = subject.evidence.shape;
  const auto window = static_cast<double>(shape.persisting_window_bytes);
  const auto set_aside = static_cast<double>(shape.persisting_limit_bytes);
  const double needed = window * copies_in_l2(subject.evidence.device);
  const std::string raise = fmt::format(
      "Set cudaLimitPersistingL2CacheSize to {} or more, or lower the window's hitRatio to fit.", format_bytes(needed));
  if (set_aside == 0) {
    return Finding{id,
                   fmt::format("Its persisting window of {} can keep nothing, because no part of L2 is set aside.",
                               format_bytes(window)),
                   raise, true, subject.over_the_run(window)};
  }
  if (!study.read_without_own_window || !study.read_after_persisting) return std::nullopt;
  const double within = *study.read_without_own_window - subject.cold_read();
  const double saved = *study.read_without_own_window - *study.read_after_persisting;
  if (saved > window / 4) {
    return Finding{
        id,
        fmt::format("Its persisting window of {} saves {} of DRAM reads in a first launch, and {} in each one after.",
                    format_bytes(window), format_bytes(std::max(0.0, within)), format_bytes(saved)),
        "Nothing needs changing: the window works.", false, subject.over_the_run(saved)};
  }
  const bool is_too_large = needed > set_aside;
  return Finding{
      id,
      fmt::format("Its persisting window of {} saves next to nothing: {}.", format_bytes(window),
                  is_too_large ? fmt::format("it needs {} of L2, and {} is set aside", format_bytes(needed),
                                             format_bytes(set_aside))
                               : "this kernel reads little of it"),
      is_too_large ? raise : "Nothing needs changing, if the window is meant for another kernel of this stream.",
      is_too_large, subject.over_the_run(is_too_large ? window : 0)};
}

std::optional<Finding> suggest_window(const Subject& subject, const Study& study) {
  const Device& device = subject.evidence.device;
  const BufferEvidence* best = nullptr;
  for (const BufferEvidence& buffer : study.buffers) {
    const bool fits = buffer.touched_extent * copies_in_l2(device) <= static_cast<double>(device.max_persisting_bytes);
    if (fits && (best == nullptr || buffer.read_again() > best->read_again())) best = &buffer;
  }
  if (best == nullptr || best->read_again() < std::max({1e6, best->touched_extent / 2, 0.02 * subject.cold_read()}))
    return std::nullopt;
  return Finding{
      id,
      fmt::format(
          "A launch reads {} from DRAM for {}, which holds only {}. Other traffic pushes it out of L2 between uses.",
          format_bytes(*best->dram_read), buffer_label(*best), format_bytes(best->touched_extent)),
      fmt::format(
          "Put a persisting access-policy window over it, and set cudaLimitPersistingL2CacheSize to {} or more.",
          format_bytes(best->touched_extent * copies_in_l2(device))),
      true, subject.over_the_run(best->read_again())};
}

}  // namespace

std::optional<Finding> rules::l2_persistence(const Subject& subject) {
  const std::optional<Study>& study = subject.evidence.study;
  if (!study) return std::nullopt;
  return subject.evidence.shape.persisting_window_bytes != 0 ? judge_own_window(subject, *study)
                                                             : suggest_window(subject, *study);
}

}  // namespace dramlens::report
