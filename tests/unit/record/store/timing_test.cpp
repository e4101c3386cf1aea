// Synthetic activity records and samples become launch times and shares of bytes.
#include "record/store/launch_times.h"
#include "record/store/sample_shares.h"
#include "tests/unit/record/store/recording.h"

namespace dramlens::record {
namespace {

constexpr int64_t start_unix_ns = 1'700'000'000'000'000'000;

class Times : public Recording {
 protected:
  void deliver(const char* kernel, uint32_t correlation, int64_t start_ns, int64_t end_ns, uint64_t node = 0,
               uint32_t stream = 7) {
    times.consume(std::array{
        ActivityRecord{kernel, correlation, stream, 0, node, start_unix_ns + start_ns, start_unix_ns + end_ns}});
  }

  // Launches, untimed launches and their time.
  using Sums = std::tuple<uint64_t, uint64_t, int64_t>;
  static Sums sums(const Profile& profile, Id shape) {
    for (const Tally& tally : profile.tallies) {
      if (tally.shape == shape) return {tally.launches, tally.untimed, tally.total_ns};
    }
    return {};
  }

  std::vector<Id> observed;
  LaunchTimes times{recorder, shapes, start_unix_ns,
                    [this](int, const Launch& work) { observed.push_back(work.shape); }};
};

TEST_F(Times, RecordsFindTheirCallsInAnyOrder) {
  const Id first = add_shape();
  const Id second = add_shape();
  times.count({1, device, first});
  times.count({2, device, second});
  times.count({3, device, second});
  deliver("second", 2, 500, 530);
  deliver("first", 1, 100, 110);
  const Profile profile = changes();
  EXPECT_EQ(sums(profile, first), Sums(1, 0, 10));
  EXPECT_EQ(sums(profile, second), Sums(2, 1, 30));
  EXPECT_EQ(std::pair(profile.launches.at(0).start_ns, profile.launches.at(0).stream), std::pair(int64_t{500}, 7U));
}

TEST_F(Times, AFailedCallIsNoLaunch) {
  const LaunchTimes::Call call{1, device, add_shape()};
  times.count(call);
  times.uncount(call);
  EXPECT_EQ(sums(changes(), call.shape), Sums(0, 0, 0));
}

TEST_F(Times, OtherWorkInTheSameCallIsNotTheProgramsLaunch) {
  const Id shape = add_shape();
  times.ignore_stream(9);
  times.count({1, device, shape});
  deliver("a replay", 1, 0, 1000, 0, 9);
  deliver("WaitNs", 1, 0, 2000);
  deliver(nullptr, 1, 0, 3000);
  deliver("much later", 1 + (1U << 24U), 0, 4000);
  deliver("kernel", 1, 0, 50);
  EXPECT_EQ(sums(changes(), shape), Sums(1, 0, 50));
  EXPECT_EQ(observed, (std::vector<Id>{0, 0, shape}));
}

TEST_F(Times, ACopyInPiecesIsOneLaunch) {
  const Id copy = add_shape(WorkKind::copy_to_device);
  times.count({.correlation = 1, .device = device, .shape = copy, .kind = WorkKind::copy_to_device});
  deliver(nullptr, 1, 0, 40);
  deliver(nullptr, 1, 100, 120);
  EXPECT_EQ(sums(changes(), copy), Sums(1, 0, 60));
}

TEST_F(Times, AGraphLastsFromItsFirstNodeToItsLast) {
  const Id graph = add_shape(WorkKind::graph);
  for (const uint32_t launch : {1, 2})
    times.count({.correlation = launch, .device = device, .shape = graph, .kind = WorkKind::graph});
  deliver("twin", 1, 130, 160, 2);
  times.end_round(false);
  deliver("twin", 1, 100, 110, 1);
  deliver(nullptr, 1, 170, 200, 3);
  times.end_round(false);
  times.end_round(false);
  deliver("twin", 2, 1000, 1020, 1);
  times.end_round(true);

  const Id first_node = times.node_shape(device, graph, {1, "twin"});
  const Id second_node = times.node_shape(device, graph, {2, "twin"});
  const Profile profile = changes();
  EXPECT_EQ(sums(profile, graph), Sums(2, 0, 100 + 20));
  EXPECT_EQ(sums(profile, first_node), Sums(2, 0, 10 + 20));
  EXPECT_EQ(sums(profile, second_node), Sums(1, 0, 30));
  EXPECT_EQ(profile.shapes.at(first_node - 1).graph, graph);
}

class Shares : public Recording {
 protected:
  // Samples of 1000 ns each, with these reads and half as many writes.
  void sample(int64_t from_ns, std::initializer_list<float> reads) {
    for (const float read : reads) {
      shares.add_samples(
          std::array{TrafficSample{start_unix_ns + from_ns, start_unix_ns + from_ns + 1000, read, read / 2}});
      from_ns += 1000;
    }
  }

  Id run(int64_t start_ns, int64_t end_ns) {
    const Id shape = add_shape();
    shares.add_work({.shape = shape, .start_ns = start_ns, .duration_ns = end_ns - start_ns});
    return shape;
  }

  using Share = std::tuple<Role, double, double>;
  std::map<Id, Share> finish() {
    shares.end_round(true);
    profile = changes();
    std::map<Id, Share> by_shape;
    for (const Measurement& each : profile.measurements) {
      by_shape[profile.observations.at(each.observation - 1).shape] = {
          each.role, each.counters.at(dram_counters[0]).sum, each.counters.at(dram_counters[1]).sum};
    }
    return by_shape;
  }

  SampleShares shares{recorder, device, start_unix_ns, dram_counters};
  Profile profile;
};

TEST_F(Shares, AKernelAloneGetsAllOfTheSamplesThatItTouches) {
  const Id kernel = run(1500, 3200);
  shares.end_round(false);
  sample(0, {8, 100, 200, 40, 16});
  EXPECT_EQ(finish().at(kernel), Share(Role::live, 340, 170));
  ASSERT_EQ(profile.buckets.size(), 1U);
  EXPECT_EQ(profile.buckets[0].dram_read, 364);
}

TEST_F(Shares, KernelsInOneSampleDivideItByTime) {
  sample(0, {800});
  const Id longer = run(0, 300);
  shares.end_round(false);
  const Id shorter = run(500, 600);
  const auto result = finish();
  EXPECT_EQ(result.at(longer), Share(Role::overlapped, 600, 300));
  EXPECT_EQ(result.at(shorter), Share(Role::overlapped, 200, 100));
}

TEST_F(Shares, WorkThatIsNotProfiledStillTakesItsShare) {
  sample(0, {400, 400});
  const Id kernel = run(0, 2000);
  shares.add_work({.start_ns = 1000, .duration_ns = 1000});
  EXPECT_EQ(finish(), (std::map<Id, Share>{{kernel, {Role::overlapped, 600, 300}}}));
}

TEST_F(Shares, AKernelWhoseSamplesWereLostGetsNoFigure) {
  sample(0, {100});
  sample(2000, {100});
  run(500, 2500);
  run(5000, 6000);
  EXPECT_TRUE(finish().empty());
  EXPECT_EQ(profile.notices.at(0).id, "samples-lost");
}

}  // namespace
}  // namespace dramlens::record
