#include "record/store/access_quota.h"

#include <gtest/gtest.h>

namespace dramlens::record {
namespace {

constexpr size_t pointers_a_launch = 10;

// Each launch of a step has a scope of its own. A graph's nodes share one sequence.
uint64_t whole_steps_recorded(Id launches_a_step, bool is_graph = false) {
  AccessQuota quota;
  uint64_t sequence = 0;
  for (uint64_t step = 1;; ++step) {
    for (Id scope = 1; scope <= launches_a_step; ++scope) {
      sequence = is_graph ? step : sequence + 1;
      if (!quota.admits({.sequence = sequence, .scope = scope}, step)) return step - 1;
      quota.use(pointers_a_launch);
    }
  }
}

TEST(AccessQuota, ALargeModelHasItsFirstFiveSteps) {
  EXPECT_EQ(whole_steps_recorded(15'000), 5U);
}

TEST(AccessQuota, ASmallModelOrGraphStopsAtTheLowerCap) {
  EXPECT_EQ(whole_steps_recorded(100), AccessQuota::of_later_steps / (100 * pointers_a_launch));
  EXPECT_EQ(whole_steps_recorded(100, true), AccessQuota::of_later_steps / (100 * pointers_a_launch));
}

TEST(AccessQuota, NoModelPassesTheHigherCap) {
  EXPECT_EQ(whole_steps_recorded(30'000), AccessQuota::of_first_steps / (30'000 * pointers_a_launch));
}

}  // namespace
}  // namespace dramlens::record
