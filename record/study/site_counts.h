// How often each site of a large program has been counted live. A few whole steps are enough, and one more now and
// then.
#pragma once

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "record/study/passes.h"

namespace dramlens::record {

class SiteCounts {
 public:
  // For each profiled launch. The methods below are about the latest.
  void note_launch(Id family, Id scope) {
    const auto [site, is_new] = m_sites.try_emplace(uint64_t{family} << 32U | scope);
    if (is_new) note_news();
    m_site = &site->second;
    ++m_launches;
    m_continues_loop = std::exchange(m_site->was_counted, false) && m_launches - m_site->latest <= longest_inner_loop;
    m_site->latest = m_launches;
    m_family = family;
    ++m_launches_without_news;
  }
  void note_news() { m_launches_without_news = 0; }

  // The first count of a site often comes soon after a flush, and a kernel with few sites needs a few more.
  // An inner loop's first round finds another cache than the rest do.
  bool is_wanted() const {
    return m_site->counts < (m_continues_loop ? counts_of_a_loop : counts_of_a_site) ||
           counts_of_family() < counts_of_a_family;
  }
  void note_count() {
    ++m_site->counts;
    m_site->was_counted = true;
    ++m_families[m_family];
  }

  // A step has about one launch for each site, or more where lines and modules are not known.
  bool has_loop_come_round() const { return m_launches_without_news >= std::max<size_t>(m_sites.size(), 512); }

  // Its launches are no longer like those that were counted.
  void renew(Id family) { m_families.erase(family); }
  void tick(Clock::time_point now) {
    if (now - m_renewed < std::chrono::seconds(30)) return;
    m_renewed = now;
    for (auto& [key, site] : m_sites) site.counts = std::min(site.counts, counts_of_a_site - 1);
    m_families.clear();
  }

 private:
  static constexpr unsigned counts_of_a_site = 2;
  static constexpr unsigned counts_of_a_family = 4;
  static constexpr unsigned counts_of_a_loop = 32;
  static constexpr uint64_t longest_inner_loop = 16;

  struct Site {
    unsigned counts = 0;
    uint64_t latest = 0;
    bool was_counted = false;  // that time
  };

  unsigned counts_of_family() const {
    const auto found = m_families.find(m_family);
    return found != m_families.end() ? found->second : 0;
  }

  std::unordered_map<uint64_t, Site> m_sites;
  std::unordered_map<Id, unsigned> m_families;
  Site* m_site = nullptr;
  bool m_continues_loop = false;
  uint64_t m_launches = 0;
  Id m_family = 0;
  uint64_t m_launches_without_news = 0;
  Clock::time_point m_renewed = Clock::now();
};

}  // namespace dramlens::record
