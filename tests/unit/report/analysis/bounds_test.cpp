// Synthetic profiles whose figures cannot be true as they stand.
#include <gtest/gtest.h>

#include "tests/unit/report/analysis/synthetic_profile.h"

namespace dramlens::report {
namespace {

using namespace counter;

constexpr double l2_size = 50 << 20;

// 1 TB a second, and so 100 MB in a launch of the usual 100 us.
SyntheticProfile on_a_gpu_with_a_peak() {
  SyntheticProfile profile;
  profile.devices[0].memory_clock_khz = 500'000;
  profile.devices[0].memory_bus_bits = 8000;
  return profile;
}

TEST(Bounds, ALaunchBeyondThePeakIsWithheld) {
  SyntheticProfile profile = on_a_gpu_with_a_peak();
  profile.count_live(profile.add_shape({.name = "reads"}), 120 * mb, 0, 0);
  profile.count_live(profile.add_shape({.name = "writes"}), 0, 170 * mb, 170 * mb);
  profile.count_live(profile.add_shape({.name = "at the peak"}), 100 * mb, 0, 0);
  const Report report = analyze_profiles({profile});
  for (const char* name : {"reads", "writes"}) {
    const KernelReport& kernel = only_kernel(report, name);
    for (const Figure& figure :
         {kernel.live.dram_read, kernel.live.dram_write, kernel.total_read, kernel.total_write}) {
      EXPECT_FALSE(figure.value) << name;
      EXPECT_PRED2(contains, figure.missing, "beyond this GPU's peak of 1.00 TB a second");
    }
  }
  EXPECT_EQ(bytes_of(report.total_read), 1000 * mb);
  EXPECT_EQ(report.totals_omit, "20 launches whose bytes were withheld or never counted");
}

TEST(Bounds, TheNoiseOfOneSpoiltReadingDoesNotExcuseIt) {
  SyntheticProfile profile = on_a_gpu_with_a_peak();
  const Id shape = profile.add_shape({.name = "small"}, 4);
  profile.count_live(shape, mb, mb, mb, 3);
  profile.count_live(shape, mb, mb, 100'000 * mb, 1);
  EXPECT_TRUE(only_kernel(analyze_profiles({profile}), "small").is_withheld);
}

// Ten launches of 10 us cannot each have read the 20 MB of a cold one.
SyntheticProfile faster_than_cold() {
  SyntheticProfile profile = on_a_gpu_with_a_peak();
  profile.study(profile.add_shape({.name = "cached"}, 10, 10'000), {{dram_read, 20 * mb}, {dram_write, 0}});
  return profile;
}

TEST(Bounds, ColdBytesAreNotExtendedOverLaunchesThatWereTooShortForThem) {
  const Report report = analyze_profiles({faster_than_cold()});
  EXPECT_EQ(bytes_of(only_kernel(report, "cached").cold.dram_read), 20 * mb);
  EXPECT_PRED2(contains, only_kernel(report, "cached").total_read.missing, "200 MB read in 100 us");
  EXPECT_PRED2(contains, report.verdict.at(0), "withheld");
}

TEST(Bounds, DisturbedLaunchesStandInForThem) {
  SyntheticProfile profile = faster_than_cold();
  profile.observe(1, Method::live);
  profile.measure(Role::disturbed, {{dram_read, 2 * mb}, {dram_write, 0}});
  const Figure total = analyze_profiles({profile}).total_read;
  EXPECT_EQ(std::tuple(bytes_of(total), total.basis), std::tuple(20 * mb, Basis::estimated));
}

TEST(Bounds, ADrainOfMoreThanL2HoldsIsWithheld) {
  const KernelReport kernel = only_kernel(analyze_profiles({streaming(8 * mb, 60 * mb)}), "stream");
  EXPECT_FALSE(kernel.deferred_write.value);
  EXPECT_PRED2(contains, kernel.deferred_write.missing, "L2 holds only 52.4 MB");
  EXPECT_EQ(kernel.total_write.basis, Basis::estimated);
}

TEST(Bounds, StoresThatL2HasNoRoomForWereMerged) {
  SyntheticProfile profile;
  profile.observe(profile.add_shape({.name = "rewrites"}), Method::imported);
  profile.measure(Role::cold, {{dram_read, 0}, {dram_write, mb}, {l2_writes, 201 * mb}});
  const Ledger ledger = only_kernel(analyze_profiles({profile}), "rewrites").ledger;
  EXPECT_EQ(line_bytes(ledger.write, "deferred"), -l2_size);
  EXPECT_EQ(line_bytes(ledger.write, "merged-in-l2"), l2_size - 200 * mb);
}

TEST(Bounds, NoMoreThanL2HoldsIsSaidToReachDramLater) {
  const auto finding_after = [](uint64_t launches) {
    SyntheticProfile profile;
    profile.count_live(profile.add_shape({.name = "rewrites"}, launches), 0, 4 * mb, 0, launches);
    return analyze_profiles({profile}).findings.at(0);
  };
  EXPECT_EQ(finding_after(10).total_bytes, 40 * mb);
  EXPECT_EQ(finding_after(600).total_bytes, l2_size);
  EXPECT_PRED2(contains, finding_after(600).next_step, "no more than its 52.4 MB");
}

TEST(Bounds, NoMoreIsSaidToReachDramLaterThanTheRunWroteOrLeftInL2) {
  const auto finding_of = [](double written_live, const char* settings) {
    SyntheticProfile profile;
    profile.process.settings = settings;
    const Id shape = profile.add_shape({.name = "rewrites"}, 600);
    profile.count_live(shape, 0, 4 * mb, written_live);
    profile.study(shape, {{dram_read, 0}, {dram_write, 0}}, 4 * mb);
    return analyze_profiles({profile}).findings.at(0);
  };
  EXPECT_EQ(finding_of(4 * mb, "").total_bytes, 2400 * mb);
  EXPECT_EQ(finding_of(0, "").total_bytes, 0);
  EXPECT_PRED2(contains, finding_of(0, "").next_step, "not all of these bytes reach DRAM");
  EXPECT_EQ(finding_of(0, "--kernel-name rewrites").total_bytes, 2400 * mb) << "other kernels may evict them";
}

TEST(Bounds, NodesShareWhatTheirGraphMoved) {
  SyntheticProfile profile;
  const Id graph = profile.add_shape({.kind = WorkKind::graph, .name = "graph 1"});
  profile.count_live(graph, 4 * mb, 0, 0);
  profile.study(profile.add_shape({.name = "large", .graph = graph}), {{dram_read, 30 * mb}, {dram_write, 0}});
  profile.study(profile.add_shape({.name = "small", .graph = graph}), {{dram_read, 10 * mb}, {dram_write, 0}});
  const Report report = analyze_profiles({profile});
  const KernelReport& large = only_kernel(report, "large");
  EXPECT_EQ(bytes_of(large.total_read), 30 * mb);
  EXPECT_EQ(bytes_of(only_kernel(report, "small").total_read), 10 * mb);
  EXPECT_EQ(large.total_read.basis, Basis::estimated);
  EXPECT_GE(large.total_read.noise, 30 * mb) << "all 40 MB may be the other node's";
  EXPECT_EQ(bytes_of(report.total_read), 40 * mb);
  EXPECT_NEAR(large.throughput.bytes_per_second.value.value_or(0), 3 * mb / 100e-6, 1);
}

TEST(Bounds, WriteBacksDuringATransferAreNotItsOwn) {
  SyntheticProfile profile;
  profile.count_live(profile.add_shape({.kind = WorkKind::memset, .copy_bytes = 4}), 0, 32, 3 * mb);
  profile.count_live(profile.add_shape({.kind = WorkKind::copy_to_host, .copy_bytes = 4096}), 0, 0, mb);
  const Report report = analyze_profiles({profile});
  EXPECT_EQ(bytes_of(report.transfers.at(0).total_write), 10 * 32);
  EXPECT_EQ(report.transfers.at(0).total_write_by_others, 30 * mb - 10 * 32);
  EXPECT_EQ(bytes_of(report.transfers.at(1).total_write), 0);
  EXPECT_EQ(report.total_write_by_others, 40 * mb - 10 * 32);
  EXPECT_EQ(bytes_of(report.total_write), 40 * mb);
  EXPECT_EQ(client(report.clients, "earlier-work").dram_write, 40 * mb - 10 * 32);
}

TEST(Bounds, TheyAndItsOwnComeToItsTotalWherePlacesDiffer) {
  SyntheticProfile profile;
  const Id memset = profile.add_shape({.kind = WorkKind::memset, .copy_bytes = 32}, 90);
  profile.count_live(memset, 0, 32, 2 * mb, 4);
  profile.tallies.push_back(profile.tallies[0]);
  profile.tallies[1].launches = 10;
  for (Tally& place : profile.tallies) place.counted = 2;
  profile.tallies[0].dram_write = 2 * mb;
  profile.tallies[1].dram_write = 6 * mb;
  const Report report = analyze_profiles({profile});
  EXPECT_EQ(bytes_of(report.total_write), 120 * mb);
  EXPECT_EQ(bytes_of(report.transfers.at(0).total_write), 100 * 32);
  EXPECT_EQ(report.total_write_by_others, 120 * mb - 100 * 32);
}

// The kernel asks L2 for 8 MB and reads them from DRAM. A window over its one argument shows the given bytes.
BufferTraffic buffer_with(double loaded_by_tma, double tagged, double missed) {
  SyntheticProfile profile = streaming(8 * mb, 4 * mb);
  profile.measurements.front().counters[tma_loads.name].add(loaded_by_tma / sector);
  profile.windows = {{.id = 1, .observation = 1, .bytes = 8'000'000}};
  profile.measure(Role::tagged, {{tagged_reads, tagged}, {tagged_misses, missed}, {tagged_writes, 4 * mb}});
  profile.measurements.back().window = 1;
  return only_kernel(analyze_profiles({profile}), "stream").buffers.at(0);
}

TEST(Bounds, ABufferThatMovesMoreThanItsKernelIsWithheld) {
  EXPECT_EQ(buffer_with(0, 8 * mb, 8 * mb).dram_read, 8 * mb);
  const BufferTraffic buffer = buffer_with(0, 8 * mb, 20 * mb);
  EXPECT_EQ(std::tuple(buffer.l2_read, buffer.dram_read), std::tuple(8 * mb, std::nullopt));
  EXPECT_PRED2(contains, buffer.note, "withheld");
}

TEST(Bounds, AWindowThatTmaIgnoredShowsNoZero) {
  EXPECT_EQ(buffer_with(0, 0, 0).dram_read, 0);
  const BufferTraffic buffer = buffer_with(8 * mb, 0, 0);
  EXPECT_FALSE(buffer.l2_read || buffer.dram_read);
  EXPECT_EQ(buffer.l2_write, 4 * mb);
  EXPECT_PRED2(contains, buffer.note, "TMA ignores windows");
}

}  // namespace
}  // namespace dramlens::report
