// Which launches have their pointers recorded: the dataflow needs a few whole steps, and the tensors every place.
#pragma once

#include <algorithm>
#include <vector>

#include "profile/profile.h"

namespace dramlens::record {

class AccessQuota {
 public:
  static constexpr size_t of_first_steps = 1'000'000;
  static constexpr size_t of_later_steps = 100'000;
  static constexpr size_t of_later_places = 100'000;

  // For each launch, with how many its tally now has.
  bool admits(const Launch& launch, uint64_t launches_of_tally) {
    constexpr unsigned first_steps = 5;
    // One place may come hundreds of times in a step, but a loop that goes on by itself must not use up the room.
    constexpr uint64_t reach = 4096;
    ++m_launches;
    if (launch.scope >= m_launches_of_scope.size()) m_launches_of_scope.resize(launch.scope + 1);
    if (m_launches_of_scope[launch.scope] < first_steps) {
      ++m_launches_of_scope[launch.scope];
      m_first_steps_end = m_launches + reach;
    }
    if (launches_of_tally <= 256) m_later_steps_end = launch.sequence + reach;
    if (m_launches < m_first_steps_end && m_used < of_first_steps) {
      m_used_by_steps = std::max(m_used, of_later_steps);
      return true;
    }
    if (m_used < of_later_steps) return launch.sequence < m_later_steps_end;
    return launches_of_tally <= 2 && m_used < m_used_by_steps + of_later_places;
  }

  void use(size_t accesses) { m_used += accesses; }

 private:
  size_t m_used = 0;
  size_t m_used_by_steps = of_later_steps;
  uint64_t m_launches = 0;  // unlike their sequence, it counts a graph's nodes
  uint64_t m_first_steps_end = 0;
  uint64_t m_later_steps_end = 0;
  std::vector<uint8_t> m_launches_of_scope;
};

}  // namespace dramlens::record
