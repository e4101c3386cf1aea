#include "record/study/site_counts.h"

#include <gtest/gtest.h>

namespace dramlens::record {
namespace {

constexpr Id looping = 1;

// How many launches of one site are counted, if each is followed by that many from other places.
int counts_in_loop(Id others) {
  SiteCounts sites;
  int counts = 0;
  for (int round = 0; round < 100; ++round) {
    for (Id scope = looping; scope <= looping + others; ++scope) {
      sites.note_launch(1, scope);
      if (!sites.is_wanted()) continue;
      sites.note_count();
      if (scope == looping) ++counts;
    }
  }
  return counts;
}

TEST(SiteCounts, AnInnerLoopIsCountedWellPastItsFirstRound) {
  EXPECT_EQ(counts_in_loop(0), 32);
  EXPECT_EQ(counts_in_loop(15), 32);
}

TEST(SiteCounts, ASiteOfALongStepIsCountedTwice) {
  EXPECT_EQ(counts_in_loop(16), 2);
}

}  // namespace
}  // namespace dramlens::record
