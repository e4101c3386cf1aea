#include "report/analysis/read_ahead.h"

#include "profile/profile_file.h"

namespace dramlens::report {

Profile ReadAhead::next() {
  // Reading takes about as long as analysing, so more would only hold more profiles in memory.
  constexpr size_t most_at_once = 3;
  while (m_reading.size() < most_at_once && !m_unread.empty()) {
    // The caller reads what it needs at once, so a lone process starts no thread as it exits. With both policies,
    // a thread that cannot be started is done without.
    const auto policy = m_reading.empty() ? std::launch::deferred : std::launch::async | std::launch::deferred;
    m_reading.push_back(std::async(policy, [&file = m_unread.front()] { return read_profile(file); }));
    m_unread = m_unread.subspan(1);
  }
  std::future<Profile> first = std::move(m_reading.front());
  m_reading.pop_front();
  return first.get();
}

}  // namespace dramlens::report
