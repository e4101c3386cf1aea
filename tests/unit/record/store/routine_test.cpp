#include "record/program/routine.h"

#include <gtest/gtest.h>

namespace dramlens::record {
namespace {

using namespace std::chrono_literals;

class Routines : public testing::Test {
 protected:
  // Returns what was foretold.
  std::optional<Routine::Foretold> launch(uint64_t code, Whereabouts where = {}, Id nvtx = 0) {
    const Routine::Operation operation{code, 1, nvtx, where};
    m_now += interval;
    if (const auto foretold = routine.is_known() ? routine.foretell(operation) : std::nullopt) return foretold;
    if (routine.observe(operation)) routine.look_for_step(m_now);
    return std::nullopt;
  }

  void steps(size_t count, Id length, bool is_differentiable = false) {
    for (size_t i = 0; i < count * length; ++i) {
      const auto scope = static_cast<Id>(i % length + 1);
      const auto foretold = launch(scope % 3, {scope, 100 + scope, false, is_differentiable});
      if (!foretold) continue;
      EXPECT_EQ(foretold->scope, scope);
      ++(foretold->is_timed ? timed : untimed);
    }
  }

  Routine routine;
  std::chrono::microseconds interval = 10us;
  size_t timed = 0;
  size_t untimed = 0;

 private:
  std::chrono::steady_clock::time_point m_now;
};

TEST_F(Routines, OneStepInSixteenIsTimed) {
  steps(10, 100);
  EXPECT_FALSE(routine.is_known());
  steps(2, 100);
  ASSERT_TRUE(routine.is_known());
  timed = untimed = 0;
  steps(160, 100);
  EXPECT_EQ(std::pair(timed, untimed), std::pair(size_t{1000}, size_t{15000}));
}

TEST_F(Routines, ALongStepMustComeThreeTimes) {
  steps(2, 2000);
  EXPECT_FALSE(routine.is_known());
  steps(2, 2000);
  EXPECT_TRUE(routine.is_known());
}

TEST_F(Routines, ShortStepsSlowProgramsAndForwardWorkAloneAreNoRoutine) {
  steps(1000, Routine::shortest_step - 1);
  EXPECT_FALSE(routine.is_known());
  steps(100, 50, true);
  EXPECT_FALSE(routine.is_known());
  interval = 2ms;
  steps(100, 60);
  EXPECT_FALSE(routine.is_known());
}

TEST_F(Routines, AStepMayHoldALongLoopAndFollowAnEndlessOne) {
  steps(200'000, 1);
  for (int step = 0; step < 5; ++step) {
    for (int round = 0; round < 10'000; ++round) launch(7);
    launch(8);
  }
  EXPECT_TRUE(routine.is_known());
}

TEST_F(Routines, AnotherKernelPlaceOrRangeEndsIt) {
  for (const auto& [code, fingerprint, nvtx] : {std::tuple(2U, 0U, 0U), {1U, 7U, 0U}, {1U, 0U, 5U}}) {
    steps(200, 50);
    ASSERT_TRUE(routine.is_known());
    EXPECT_FALSE(launch(code, {.fingerprint = fingerprint}, nvtx));
    EXPECT_FALSE(routine.is_known());
  }
}

}  // namespace
}  // namespace dramlens::record
