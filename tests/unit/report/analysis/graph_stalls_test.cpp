// The times here are synthetic.
#include "report/analysis/graph_stalls.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace dramlens::report {
namespace {

constexpr int64_t ms = 1'000'000;

Tally corrected(WorkKind kind, uint64_t untimed, const std::vector<int64_t>& durations) {
  Profile profile;
  profile.process.mode = "explain";
  profile.shapes.push_back({.id = 1, .kind = kind});
  Tally tally{.shape = 1,
              .launches = durations.size() + untimed,
              .untimed = untimed,
              .min_ns = std::ranges::min(durations),
              .max_ns = std::ranges::max(durations)};
  for (const int64_t duration : durations) {
    tally.total_ns += duration;
    profile.launches.push_back({.shape = 1, .duration_ns = duration});
  }
  profile.tallies.push_back(tally);
  return tallies_without_graph_stalls(profile).at(0);
}

TEST(GraphStalls, NoMoreAreLeftOutThanRecordsWereLost) {
  const Tally tally = corrected(WorkKind::graph, 1, {1 * ms, 20 * ms, 1 * ms, 13 * ms, 1 * ms});
  EXPECT_EQ(tally.launches, 6);
  EXPECT_EQ(tally.untimed, 2);
  EXPECT_EQ(tally.total_ns, 16 * ms);
  EXPECT_EQ(tally.max_ns, 13 * ms);
}

TEST(GraphStalls, OtherLongLaunchesStay) {
  EXPECT_EQ(corrected(WorkKind::graph, 0, {1 * ms, 13 * ms, 1 * ms}).total_ns, 15 * ms);
  EXPECT_EQ(corrected(WorkKind::kernel, 1, {1 * ms, 13 * ms, 1 * ms}).total_ns, 15 * ms);
  EXPECT_EQ(corrected(WorkKind::graph, 1, {50 * ms, 52 * ms, 51 * ms}).total_ns, 153 * ms);
  EXPECT_EQ(corrected(WorkKind::graph, 3, {50 * ms}).total_ns, 50 * ms);
}

}  // namespace
}  // namespace dramlens::report
