#include "record/study/live_counts.h"

#include <utility>

namespace dramlens::record {

Passes::Reader LiveCounts::reader(RangeMembers members, uint64_t first_sequence, bool was_flushed) {
  return [this, members = std::move(members), first_sequence, was_flushed, since = std::exchange(m_since, {})](
             const Reading& reading) { file(members, first_sequence, was_flushed, since, reading); };
}

void LiveCounts::file(const RangeMembers& members, uint64_t first_sequence, bool was_flushed, SinceLastRange since,
                      const Reading& reading) {
  uint64_t launches = 0;
  for (const auto& [shape, count] : members) launches += count;
  const double traffic = reading.sm_traffic() / static_cast<double>(launches);

  // After a study, the cache is the program's own again once twice its size has passed through.
  if (since.flushed) m_bytes_until_settled = 2 * static_cast<double>(m_device.l2_bytes);
  m_usual_traffic += (traffic - m_usual_traffic) / 16;
  m_bytes_until_settled -= m_usual_traffic * static_cast<double>(since.uncounted);
  const bool is_disturbed = was_flushed || m_bytes_until_settled > 0;
  m_bytes_until_settled -= reading.sm_traffic();

  for (const auto& [shape, count] : members) {
    if (shape == 0) continue;
    if (members.size() == 1) {
      m_recorder.measure(m_recorder.band(shape, Method::live, traffic), is_disturbed ? Role::disturbed : Role::live, 0,
                         reading, launches, count, first_sequence);
      m_recorder.credit(shape, first_sequence, launches, reading, is_disturbed);
    } else {
      m_recorder.measure(m_recorder.band(shape, Method::live, 0), Role::overlapped, 0, reading, launches, count);
    }
  }
}

}  // namespace dramlens::record
