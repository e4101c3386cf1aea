// Synthetic launches of one shape, patched as the recorder would patch them.
#include "report/lines/launch_weights.h"

#include <gtest/gtest.h>

#include <functional>
#include <random>

#include "record/patch/patch_schedule.h"

namespace dramlens::report {
namespace {

struct OneLaunch {
  double bytes = 0;
  double nanoseconds = 0;
  Id scope = 0;
};

struct Outcome {
  double true_bytes = 0;
  double estimate = 0;
  std::vector<uint64_t> patched;
  LaunchWeights weights;
};

struct Conditions {
  double patch_seconds = 0.01;
  uint64_t all_timed_until = UINT64_MAX;
};

// Times are off by up to 2%.
Outcome run(uint64_t launches, const std::function<OneLaunch(uint64_t)>& launch_at, Conditions conditions = {}) {
  constexpr Id shape = 1;
  std::mt19937 random(static_cast<unsigned>(launches));
  std::uniform_real_distribution<double> jitter(0.98, 1.02);
  record::PatchSchedule schedule;
  std::vector<PatchedSpecimen> specimens;
  std::vector<Launch> listed;
  Outcome outcome;
  for (uint64_t n = 1; n <= launches; ++n) {
    const OneLaunch launch = launch_at(n);
    outcome.true_bytes += launch.bytes;
    if (schedule.is_due(shape)) {
      specimens.push_back({{.sequence = n, .ordinal = schedule.note_patched(shape)}, launch.bytes});
      schedule.note_cost(shape, conditions.patch_seconds);
      listed.push_back({.sequence = n, .scope = launch.scope});
      outcome.patched.push_back(n);
    } else if (n <= conditions.all_timed_until || schedule.is_sample(shape)) {
      const int64_t nanoseconds = std::llround(launch.nanoseconds * jitter(random));
      schedule.note_time(shape, nanoseconds);
      listed.push_back({.duration_ns = nanoseconds, .sequence = n, .scope = launch.scope});
    }
  }
  outcome.weights = weigh_specimens(specimens, launches, listed);
  for (size_t i = 0; i < specimens.size(); ++i) outcome.estimate += outcome.weights.launches[i] * specimens[i].bytes;
  return outcome;
}

OneLaunch streaming(double bytes, Id scope = 0) {
  return {bytes, 3000 + bytes / 4000, scope};
}

void expect_true_total(const Outcome& outcome) {
  EXPECT_NEAR(outcome.estimate / outcome.true_bytes, 1, 0.03);
  EXPECT_EQ(outcome.weights.longer + outcome.weights.shorter, 0);
}

TEST(PatchSchedule, PatchesGrowWithTheLogarithmOfARun) {
  const Outcome outcome = run(100'000, [](uint64_t) { return streaming(1e8); });
  EXPECT_EQ(std::vector(outcome.patched.begin(), outcome.patched.begin() + 6),
            (std::vector<uint64_t>{1, 3, 20, 37, 54, 64}));
  // 64 times 1.25 to the 33rd is 101,000.
  EXPECT_NEAR(static_cast<double>(outcome.patched.size()), 6 + 33, 2);
  EXPECT_NEAR(outcome.estimate, outcome.true_bytes, 1);
}

TEST(PatchSchedule, SlowPatchesStopWithinSeconds) {
  const Outcome outcome = run(3000, [](uint64_t) { return streaming(1e8); }, {.patch_seconds = 1});
  // The first two, and as many later ones as fit in half of three seconds.
  EXPECT_EQ(outcome.patched.size(), 2 + 1);
}

TEST(PatchSchedule, SlowPatchesLeaveTimeForALateChange) {
  const Outcome outcome = run(3000, [](uint64_t n) { return streaming(n <= 2000 ? 1e9 : 1e8); }, {.patch_seconds = 1});
  EXPECT_GT(outcome.patched.back(), 2000);
  expect_true_total(outcome);
}

TEST(PatchSchedule, AShapeWithLittleOfTheTimeIsSeldomPatched) {
  record::PatchSchedule schedule;
  std::map<Id, std::vector<uint64_t>> patched;
  for (int step = 0; step < 1000; ++step) {
    for (const auto& [shape, nanoseconds] : {std::pair<Id, int64_t>(1, 990'000), {2, 10'000}}) {
      schedule.is_due(shape) ? patched[shape].push_back(schedule.note_patched(shape))
                             : schedule.note_time(shape, nanoseconds);
    }
  }
  // With 1% of the time, its launches must grow 26-fold: after the 3rd comes the 64th, and then the 1,664th.
  EXPECT_EQ(patched[2], (std::vector<uint64_t>{1, 3, 64}));
  EXPECT_GT(patched[1].size(), 15);
}

TEST(LaunchWeights, AGrowingKernel) {
  for (const uint64_t launches : {100, 300, 1000, 2500, 3000}) {
    SCOPED_TRACE(launches);
    expect_true_total(run(launches, [&](uint64_t n) { return streaming(3e8 + 2e9 * n / launches); }));
  }
}

TEST(LaunchWeights, AKernelThatGrowsLongAfterItsLastPatchAndHasAFixedCost) {
  const Outcome outcome = run(150,
                              [](uint64_t n) {
                                return OneLaunch{1e8 + 1e7 * n, 1e5 + 2500.0 * n};
                              },
                              {.patch_seconds = 1});
  EXPECT_LT(outcome.patched.back(), 75);
  expect_true_total(outcome);
}

TEST(LaunchWeights, AShrinkingKernel) {
  expect_true_total(run(1000, [](uint64_t n) { return streaming(2e9 - 1.5e6 * n); }));
}

TEST(LaunchWeights, AKernelThatGrowsWhileFewLaunchesAreTimed) {
  expect_true_total(run(50'000, [](uint64_t n) { return streaming(1e8 + 2e4 * n); }, {.all_timed_until = 500}));
}

// L2 serves the small table nearly as slowly as DRAM does the large one.
TEST(LaunchWeights, AChangeAtAnyLaunchThatHardlyShowsInTheTime) {
  const OneLaunch small{8e6, 95'000};
  const OneLaunch large{512e6, 125'000};
  for (uint64_t change = 5; change <= 100; ++change) {
    SCOPED_TRACE(change);
    expect_true_total(run(140, [&](uint64_t n) { return n <= change ? small : large; }));
    if (change >= 20) expect_true_total(run(140, [&](uint64_t n) { return n <= change ? large : small; }));
  }
}

TEST(LaunchWeights, AChangeThatDoesNotShowInTheTimeIsPutBetweenItsPatches) {
  const Outcome outcome = run(1000, [](uint64_t n) { return OneLaunch{n <= 400 ? 1e6 : 1e8, 1e6}; });
  // They are at most 100 launches apart there.
  EXPECT_NEAR(outcome.estimate, outcome.true_bytes, 50 * 1e8);
}

TEST(LaunchWeights, TwoLinesKeepTheirOwnLaunches) {
  expect_true_total(run(1000, [](uint64_t n) { return n % 4 == 0 ? streaming(2e9, 2) : streaming(2e8, 1); }));
}

TEST(LaunchWeights, LaunchesLikeNoPatchedOneAreCounted) {
  const LaunchWeights weights = run(15, [](uint64_t n) {
                                  return streaming(n <= 8 ? 4e8 : n <= 12 ? 4e9 : 4e6);
                                }).weights;
  EXPECT_EQ(weights.longer, 4);
  EXPECT_NEAR(weights.longer_ns, 1e6, 3e4);
  EXPECT_EQ(weights.shorter, 3);
}

TEST(LaunchWeights, AStallOfTheHostChangesNothing) {
  expect_true_total(run(200, [](uint64_t n) { return OneLaunch{1e8, n == 30 || n == 150 ? 5e6 : 3e4}; }));
}

}  // namespace
}  // namespace dramlens::report
