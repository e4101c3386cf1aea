// What limits a kernel, and what follows from it for the findings and the verdict. The profiles are synthetic.
#include <gtest/gtest.h>

#include "tests/unit/report/analysis/synthetic_profile.h"

namespace dramlens::report {
namespace {

using namespace counter;

// 2 TB/s, and 100 SMs at 1 GHz. So in 100 us DRAM can move 200 MB, and the SMs have 10 million clocks together.
SyntheticProfile hopper() {
  SyntheticProfile profile;
  Device& device = profile.devices[0];
  device.compute_major = 9;
  device.sm_count = 100;
  device.sm_clock_khz = device.memory_clock_khz = 1'000'000;
  device.memory_bus_bits = 8000;
  return profile;
}
constexpr double sm_clocks = 1e7;

Shape wide(const std::string& name = "wide") {
  return {.name = name, .grid = {4096, 1, 1}, .block = {256, 1, 1}};
}

// A study of a kernel that asks for `asked` bytes and fetches `fetched`. `more` has raw values.
void study_reads(SyntheticProfile& profile, Id shape, double asked, double fetched,
                 const std::map<std::string, double>& more = {}) {
  profile.study(shape, {{dram_read, fetched},
                        {dram_write, 0},
                        {loaded, asked},
                        {l1_loads, fetched},
                        {l1_load_hits, 0},
                        {l2_reads, fetched},
                        {l2_read_misses, fetched},
                        {promoted, 0},
                        {constant_misses, 0},
                        {stored, 0},
                        {l1_stores, 0},
                        {l2_writes, 0},
                        {operations[0], 0}});
  auto& cold = profile.measurements[profile.measurements.size() - 2].counters;
  for (const auto& [name, value] : more) {
    cold[name] = {};
    cold[name].add(value);
  }
}

KernelReport limited(double fetched, const std::map<std::string, double>& more = {}, const Shape& shape = wide(),
                     int64_t each_ns = 100'000) {
  SyntheticProfile profile = hopper();
  study_reads(profile, profile.add_shape(shape, 10, each_ns), fetched / 8, fetched, more);
  return analyze_profiles({profile}).kernels.at(0);
}

const std::string bf16 = "sm__ops_path_tensor_src_bf16_dst_fp32.sum";

TEST(Bottleneck, IsDramNearItsPeak) {
  const KernelReport stream = limited(160 * mb);
  EXPECT_EQ(stream.bottleneck.id, "dram");
  EXPECT_TRUE(contains(stream.explanation.back(), "80% of the peak DRAM bandwidth"));
}

TEST(Bottleneck, IsTheBusiestKindOfArithmetic) {
  const std::vector<std::tuple<std::string, double, const char*>> kinds{
      {std::string(operations[0].name), 128, "FP32"},
      {std::string(operations[2].name), 128, "FP32"},
      {std::string(operations[5].name), 64, "FP64"},
      {bf16, 4096, "tensor cores"},
      {"sm__ops_path_tensor_src_tf32_dst_fp32.sum", 2048, "tensor cores"},
      {"sm__ops_path_tensor_src_fp8.sum", 8192, "tensor cores"}};
  for (const auto& [name, most_a_clock, unit] : kinds) {
    const KernelReport kernel = limited(20 * mb, {{name, 0.6 * most_a_clock * sm_clocks}});
    EXPECT_NEAR(bytes_of(kernel.throughput.arithmetic_fraction), 0.6, 1e-9) << name;
    EXPECT_EQ(kernel.bottleneck.id, "arithmetic") << name;
    EXPECT_TRUE(contains(kernel.bottleneck.text, unit)) << kernel.bottleneck.text;
  }
  EXPECT_EQ(limited(180 * mb, {{bf16, 0.6 * 4096 * sm_clocks}}).bottleneck.id, "dram");
  EXPECT_FALSE(limited(20 * mb, {{bf16, 1.5 * 4096 * sm_clocks}}).throughput.arithmetic_fraction.value);
}

TEST(Bottleneck, IsNotGuessedWithoutTheThroughputCounters) {
  EXPECT_EQ(limited(72 * mb).bottleneck.id, "undecided");
  const auto with_percents = [](double l2, double l1, double sms) {
    return limited(72 * mb, {{"lts__throughput.avg.pct_of_peak_sustained_elapsed", l2},
                             {"l1tex__throughput.avg.pct_of_peak_sustained_elapsed", l1},
                             {"sm__throughput.avg.pct_of_peak_sustained_elapsed", sms},
                             {"sm__warps_active.avg.pct_of_peak_sustained_active", 25}})
        .bottleneck;
  };
  EXPECT_EQ(with_percents(90, 75, 30).id, "l2");
  EXPECT_EQ(with_percents(40, 85, 86).id, "l1");
  EXPECT_EQ(with_percents(40, 30, 86).id, "instructions");
  EXPECT_TRUE(contains(with_percents(40, 30, 20).text, "Latency limits it, at an occupancy of 25%"));
}

TEST(Bottleneck, FollowsTheBusiestPartOfAUnit) {
  const auto with_l1_at = [](double percent) {
    std::map<std::string, double> parts{{std::string(l1_usage[1].name), percent}};
    for (const Counter& idle : {l1_usage[0], l2_usage[0], sm_usage[0], occupancy}) parts[std::string(idle.name)] = 20;
    return limited(72 * mb, parts).bottleneck;
  };
  EXPECT_TRUE(contains(with_l1_at(85).text, "L1 limits it: it uses 85% of L1's peak"));
  EXPECT_TRUE(contains(with_l1_at(30).text, "Latency probably limits it, at an occupancy of 20%"));
}

TEST(Bottleneck, UsageIsOfTheLaunchAndNotOfItsRange) {
  // Busy for 50% of 160 us, in a launch of 100 us.
  const KernelReport kernel =
      limited(72 * mb, {{std::string(l1_usage[0].name), 50}, {std::string(duration.name), 160e3}});
  EXPECT_TRUE(contains(kernel.bottleneck.text, "it uses 80% of L1's peak"));
}

TEST(Bottleneck, FollowsFromAShortOrNarrowLaunch) {
  EXPECT_EQ(limited(4096, {}, wide(), 1500).bottleneck.id, "launch");
  const Bottleneck narrow = limited(mb, {}, {.name = "narrow", .grid = {4, 1, 1}, .block = {64, 1, 1}}).bottleneck;
  EXPECT_EQ(narrow.text, "Latency limits it: 8 warps in 4 blocks cannot keep 100 SMs busy.");
  EXPECT_EQ(limited(mb, {}, wide(), 0).bottleneck.id, "") << "it was not timed";
}

TEST(Bottleneck, ArithmeticLeavesNoBytesAtStake) {
  const Finding of_stream = limited(80 * mb).findings.at(0);
  EXPECT_TRUE(of_stream.id == "uncoalesced" && of_stream.actionable);
  EXPECT_EQ(of_stream.total_bytes, 10 * 70 * mb);
  const Finding of_product = limited(80 * mb, {{bf16, 0.6 * 4096 * sm_clocks}}).findings.at(0);
  EXPECT_TRUE(of_product.id == "uncoalesced" && !of_product.actionable);
  EXPECT_EQ(of_product.total_bytes, 0);
}

// Two shapes of one kernel. The smaller wastes 7 MB in its one launch.
Report beside_a_stream(uint64_t launches_of_100_mb) {
  SyntheticProfile profile = hopper();
  Shape small = wide("step");
  small.grid[0] = 512;
  study_reads(profile, profile.add_shape(small, 1), mb, 8 * mb);
  study_reads(profile, profile.add_shape(wide("step"), launches_of_100_mb), 100 * mb, 100 * mb);
  return analyze_profiles({profile});
}

TEST(Verdict, NeverSendsTheReaderToUnderOnePercentOfTheRun) {
  EXPECT_EQ(beside_a_stream(6).verdict.at(0), "Look first at `step 512x256`, where 7.00 MB is at stake.");
  EXPECT_EQ(beside_a_stream(7).verdict.at(0), "No finding concerns as much as 1% of the run.");
}

TEST(Verdict, NamesNoKernelAsTheLargestWhereACopyMovedNearlyAll) {
  const auto beside_a_copy = [](double copied) {
    SyntheticProfile profile;
    for (const char* name : {"first", "second"}) profile.count_live(profile.add_shape({.name = name}), mb, 0, 0);
    const Shape copy{.kind = WorkKind::copy_to_host, .copy_bytes = static_cast<uint64_t>(copied)};
    profile.count_live(profile.add_shape(copy), copied, 0, 0);
    return analyze_profiles({profile});
  };
  EXPECT_EQ(beside_a_copy(100 * mb).mentions.size(), 1U);
  EXPECT_EQ(beside_a_copy(2000 * mb).mentions.size(), 0U);
}

TEST(Verdict, OpensWithACapitalWhenOnlyGraphsRanAndNoneWasCounted) {
  SyntheticProfile profile;
  profile.add_shape({.kind = WorkKind::graph, .name = "graph 1"});
  EXPECT_EQ(analyze_profiles({profile}).verdict.at(0), "The DRAM bytes of graphs were not counted.");
}

TEST(Verdict, NamesOneEntryEachTime) {
  const Report report = beside_a_stream(6);
  ASSERT_EQ(report.mentions.size(), 2U);
  EXPECT_EQ(report.kernels.at(report.mentions[0].kernel).grid[0], 512U);
  EXPECT_EQ(report.mentions[1].text, "step 4096x256");
  EXPECT_EQ(report.kernels.at(report.mentions[1].kernel).grid[0], 4096U);
}

}  // namespace
}  // namespace dramlens::report
