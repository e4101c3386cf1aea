// Situations that no recording shows. Every profile here is synthetic.
#include <gtest/gtest.h>

#include "tests/unit/report/analysis/synthetic_profile.h"

namespace dramlens::report {
namespace {

using namespace counter;

bool finds_shared_gpu(const std::vector<std::string>& gpu_of_rank, const std::vector<std::string>& visible,
                      int world_size = 2) {
  std::vector<Profile> job;
  for (const std::string& gpu : gpu_of_rank) {
    job.push_back(SyntheticProfile(static_cast<int>(job.size()), gpu));
    job.back().process.world_size = world_size;
    job.back().devices[0].visible_uuids = visible;
  }
  return has_id(analyze_profiles(job).findings, "shared-gpu");
}

TEST(SyntheticJob, RanksOnOneGpuAreToldOnlyIfAnotherWasIdle) {
  EXPECT_TRUE(finds_shared_gpu({"GPU-0", "GPU-0"}, {"GPU-0", "GPU-1"}));
  EXPECT_FALSE(finds_shared_gpu({"GPU-0", "GPU-1"}, {"GPU-0", "GPU-1", "GPU-2"}));
  EXPECT_FALSE(finds_shared_gpu({"GPU-0", "GPU-0"}, {"GPU-0"}));
  EXPECT_FALSE(finds_shared_gpu({"GPU-0", "GPU-0"}, {"GPU-0", "GPU-1"}, 3)) << "the missing rank may have used it";
}

TEST(SyntheticJob, ASlowRankIsAnOutlierAndTotalsCoverAllRanks) {
  std::vector<Profile> job;
  for (int rank = 0; rank < 5; ++rank) {
    SyntheticProfile profile(rank);
    profile.count_live(profile.add_shape({.name = "step"}, 10, rank == 3 ? 180'000 : 100'000 + 1000 * rank), mb, 0, 0);
    job.push_back(profile);
  }
  const Report report = analyze_profiles(job);
  const KernelReport& step = only_kernel(report, "step");
  EXPECT_EQ(step.launches, 50U);
  EXPECT_EQ(bytes_of(report.total_read), 50 * mb);
  ASSERT_EQ(step.ranks.size(), 5U);
  for (const RankShare& share : step.ranks) EXPECT_EQ(share.outlier, share.rank == 3);
}

// Each rank has one GPU, and reads 1 MB in each of 10 launches of 100 us.
Report job_on(const std::vector<Device>& gpus) {
  std::vector<Profile> job;
  for (const Device& gpu : gpus) {
    SyntheticProfile profile(static_cast<int>(job.size()));
    profile.devices = {gpu};
    profile.count_live(profile.add_shape({.name = "step"}), mb, 0, 0);
    job.push_back(profile);
  }
  return analyze_profiles(job);
}

// Two transfers a clock over 1,000 bytes.
Device gpu_with(const std::string& name, const std::string& uuid, int memory_clock_khz = 1'000'000) {
  return {.id = 1,
          .name = name,
          .uuid = uuid,
          .memory_clock_khz = memory_clock_khz,
          .memory_bus_bits = 8000,
          .l2_bytes = 40'000'000};
}

TEST(SyntheticJob, GpusOfOneModelShareAnEntryAndAPeak) {
  const Report report = job_on({gpu_with("Fast", "GPU-0"), gpu_with("Fast", "GPU-1")});
  EXPECT_EQ(only_kernel(report, "step").launches, 20U);
  EXPECT_EQ(only_kernel(report, "step").gpu, "");
  EXPECT_EQ(bytes_of(report.peak_bytes_per_second), 2e12);
}

TEST(SyntheticJob, EachModelHasItsOwnEntriesAndPeak) {
  const Report report = job_on({gpu_with("Fast", "GPU-0"), gpu_with("Slow", "GPU-1", 250'000)});
  ASSERT_EQ(report.kernels.size(), 2U);
  for (const auto& [index, name, peak] : {std::tuple(0, "Fast", 2e12), {1, "Slow", 0.5e12}}) {
    const KernelReport& step = report.kernels[index];
    EXPECT_EQ(std::tuple(step.gpu, step.variant, step.launches), std::tuple(name, "", 10U));
    EXPECT_EQ(bytes_of(report.gpu_models.at(step.gpu_model).peak_bytes_per_second), peak);
    EXPECT_DOUBLE_EQ(bytes_of(step.throughput.peak_fraction), mb / 100e-6 / peak);
  }
  EXPECT_FALSE(report.peak_bytes_per_second.value);
  EXPECT_EQ(bytes_of(report.total_read), 20 * mb);
}

TEST(SyntheticJob, EccOrAnotherL2MakesAnotherModel) {
  std::vector<Device> gpus(3, gpu_with("Fast", "GPU-0"));
  gpus[1].ecc = true;
  gpus[2].l2_bytes = 20'000'000;
  std::vector<std::string> labels;
  for (const KernelReport& step : job_on(gpus).kernels) labels.push_back(step.gpu);
  EXPECT_EQ(labels, (std::vector<std::string>{"Fast, L2 of 40.0 MB, ECC off", "Fast, L2 of 40.0 MB, ECC on",
                                              "Fast, L2 of 20.0 MB, ECC off"}));
}

TEST(SyntheticJob, RanksThatAreMissingOrCutShortMakeItIncomplete) {
  SyntheticProfile profile(1);
  profile.process.world_size = 4;
  EXPECT_EQ(analyze_profiles({profile}).missing_ranks, (std::vector{0, 2, 3}));
  EXPECT_FALSE(analyze_profiles({profile}).complete);
  profile.process.profiled_ranks = {1};
  EXPECT_TRUE(analyze_profiles({profile}).complete);
  profile.process.complete = false;
  EXPECT_FALSE(analyze_profiles({profile}).complete);
  EXPECT_TRUE(has_id(analyze_profiles({profile}).notices, "cut-short"));
}

Report with_idle_traffic(double bytes_a_millisecond) {
  SyntheticProfile profile;
  profile.devices[0].other_processes = {"77 renderer"};
  profile.observe(0, Method::live);
  profile.measure(Role::idle,
                  {{dram_read, bytes_a_millisecond / 2}, {dram_write, bytes_a_millisecond / 2}, {duration, 1e6}});
  return analyze_profiles({profile});
}

TEST(SyntheticRun, TrafficOfAnIdleGpuIsToldWithItsLikelySource) {
  const Report busy = with_idle_traffic(2 * mb);
  EXPECT_EQ(bytes_of(busy.background_bytes_per_second), 2000 * mb);
  ASSERT_TRUE(has_id(busy.findings, "background-traffic"));
  EXPECT_PRED2(contains, busy.findings[0].text, "77 renderer");
  EXPECT_TRUE(with_idle_traffic(13'000).findings.empty());
}

TEST(SyntheticRun, OtherArgumentsAreMergedUnlessTheTrafficDiffers) {
  SyntheticProfile profile;
  profile.count_live(profile.add_shape({.name = "gemm", .arguments = 1}), 10 * mb, 0, 0);
  profile.count_live(profile.add_shape({.name = "gemm", .arguments = 2}), 11 * mb, 0, 0);
  profile.count_live(profile.add_shape({.name = "gemm", .arguments = 3}), 40 * mb, 0, 0);
  const Report report = analyze_profiles({profile});
  ASSERT_EQ(report.kernels.size(), 2U);
  const auto figures = [](const KernelReport& k) {
    return std::tuple(k.variant, k.launches, bytes_of(k.live.dram_read));
  };
  EXPECT_EQ(figures(report.kernels[0]), std::tuple("2 of 2", 10U, 40 * mb));
  EXPECT_EQ(figures(report.kernels[1]), std::tuple("1 of 2", 20U, 10.5 * mb));
}

// Before Hopper, the counters of atomics do not fit into the live pass.
TEST(SyntheticRun, AtomicsThatOnlyTheStudyCountedDoNotSplitAKernel) {
  SyntheticProfile profile;
  const Id shape = profile.add_shape({.name = "scatter"});
  profile.observe(shape, Method::live);
  profile.measure(Role::live, {{dram_read, 8 * mb}, {dram_write, 4 * mb}, {l2_reads, 4 * mb}, {l2_writes, 0}});
  profile.study(shape,
                {{dram_read, 8 * mb}, {dram_write, 0}, {l2_reads, 4 * mb}, {l2_writes, 0}, {l2_reductions, 4 * mb}},
                4 * mb);
  const Report report = analyze_profiles({profile});
  EXPECT_EQ(only_kernel(report, "scatter").launches, 10U);
}

TEST(SyntheticRun, UncountedLaunchesAreDividedBetweenSizesAsAnEstimate) {
  SyntheticProfile profile;
  const Id shape = profile.add_shape({.name = "gemm"}, 1000);
  profile.count_live(shape, 100 * mb, 0, 0, 10);
  profile.count_live(shape, mb, 0, 0, 30);
  const Report report = analyze_profiles({profile});
  ASSERT_EQ(report.kernels.size(), 2U);
  EXPECT_EQ(std::tuple(report.kernels[0].launches, report.kernels[1].launches), std::tuple(250U, 750U));
  EXPECT_EQ(report.kernels[0].total_ns + report.kernels[1].total_ns, 1000 * 100'000);
  EXPECT_EQ(bytes_of(report.total_read), 250 * 100 * mb + 750 * mb);
  EXPECT_EQ(report.total_read.basis, Basis::estimated);
}

TEST(SyntheticRun, WhatWasNotCountedIsAbsentWithAReason) {
  SyntheticProfile profile;
  profile.add_shape({.name = "timed only"});
  const Report report = analyze_profiles({profile});
  const KernelReport& kernel = only_kernel(report, "timed only");
  for (const Figure& figure : {kernel.live.dram_read, kernel.cold.dram_write, kernel.deferred_write, kernel.total_read,
                               kernel.throughput.flops, kernel.throughput.peak_fraction, report.total_write}) {
    EXPECT_FALSE(figure.value);
    EXPECT_NE(figure.missing, "");
  }
  EXPECT_TRUE(kernel.ledger.read.empty() && kernel.clients.empty() && kernel.findings.empty());
}

TEST(SyntheticRun, FlopsWithAPartMissingAreUnknown) {
  const Counter dense{"sm__ops_path_tensor_op_utchmma_src_tf32_dst_fp32_sparsity_off.sum"};
  const Counter sparse{"sm__ops_path_tensor_op_utchmma_src_tf32_dst_fp32_sparsity_on.sum"};
  const Counter add = counter::operations.front();
  const Counter paired_fma = counter::operations.back();
  SyntheticProfile profile;
  profile.devices[0].compute_major = 10;
  profile.study(profile.add_shape({.name = "whole"}),
                {{counter::dram_read, mb}, {add, 1}, {paired_fma, 20}, {dense, 300}, {sparse, 4000}});
  profile.study(profile.add_shape({.name = "no_sparse"}),
                {{counter::dram_read, mb}, {add, 1}, {paired_fma, 20}, {dense, 300}});
  profile.study(profile.add_shape({.name = "no_pairs"}),
                {{counter::dram_read, mb}, {add, 1}, {dense, 300}, {sparse, 0}});
  const Report report = analyze_profiles({profile});
  EXPECT_EQ(bytes_of(only_kernel(report, "whole").throughput.flops), 4321);
  EXPECT_FALSE(only_kernel(report, "no_sparse").throughput.flops.value);
  EXPECT_FALSE(only_kernel(report, "no_pairs").throughput.flops.value);
}

TEST(SyntheticRun, AKernelPointsToNotesOnlyIfThereAreSome) {
  SyntheticProfile profile;
  profile.add_shape({.name = "timed only"});
  const auto points_to_notes = [&] {
    return contains(analyze_profiles({profile}).kernels.at(0).study_reason, "notes");
  };
  EXPECT_FALSE(points_to_notes());
  profile.notices = {{"counters-busy", "Another tool holds the counters."}};
  EXPECT_TRUE(points_to_notes());
}

TEST(SyntheticRun, PcieThatWasNotSampledIsAbsent) {
  const auto pcie_written = [](double pcie_bytes_read) {
    SyntheticProfile profile;
    profile.buckets = {{.device = 1,
                        .duration_ns = 1000,
                        .sampled = true,
                        .dram_read = mb,
                        .pcie_read = pcie_bytes_read,
                        .pcie_write = 0}};
    return analyze_profiles({profile}).timeline.at(0).pcie_write;
  };
  EXPECT_EQ(pcie_written(0), std::nullopt);
  EXPECT_EQ(pcie_written(512), 0);
}

// Beside a kernel that reads and writes 10 MB over the run.
Report with_uncounted(const Shape& shape) {
  SyntheticProfile profile;
  profile.count_live(profile.add_shape({.name = "counted"}), mb, mb, mb);
  profile.add_shape(shape, 2);
  return analyze_profiles({profile});
}

TEST(SyntheticRun, ExplainIsAdvisedOnlyAfterAnotherMode) {
  SyntheticProfile profile;
  profile.count_live(profile.add_shape({.name = "step"}), mb, 0, 0);
  const auto advises_explain = [&] { return contains(analyze_profiles({profile}).verdict.back(), "--mode explain"); };
  EXPECT_FALSE(advises_explain());
  profile.process.mode = "live";
  EXPECT_TRUE(advises_explain());
}

TEST(SyntheticRun, TotalsSayWhatTheyLeaveOut) {
  const Report report = with_uncounted({.name = "uncounted"});
  EXPECT_EQ(report.totals_omit, "2 launches whose bytes were never counted");
  EXPECT_EQ(report.total_write.basis, Basis::estimated);
  EXPECT_EQ(std::ranges::count(report.verdict, "That leaves out " + report.totals_omit + "."), 1);
}

TEST(SyntheticRun, SoDoThoseWithAGraphThatHasNoNodesToSpeakForIt) {
  EXPECT_EQ(with_uncounted({.kind = WorkKind::graph, .name = "graph 1"}).totals_omit,
            "2 launches whose bytes were never counted");
}

TEST(SyntheticRun, ColdLaunchesThatShareAnEntryAllCountTowardsItsTotal) {
  SyntheticProfile profile;
  profile.process.mode = "cold";
  const auto count = [&profile](Id shape, double bytes, uint64_t launches) {
    profile.observe(shape, Method::in_place);
    profile.measure(Role::cold, {{dram_read, bytes}, {l2_reads, bytes}, {l2_writes, bytes}, {dram_write, 0}}, launches);
    profile.measure(Role::drain, {{dram_write, bytes}}, launches);
  };
  const Id two_sizes = profile.add_shape({.name = "grows"}, 40);
  count(two_sizes, 10 * mb, 10);
  count(two_sizes, 12 * mb, 30);
  count(profile.add_shape({.name = "grows"}, 60), 11 * mb, 60);
  const KernelReport kernel = only_kernel(analyze_profiles({profile}), "grows");
  EXPECT_EQ(bytes_of(kernel.total_read), (100 + 360 + 660) * mb);
  EXPECT_EQ(bytes_of(kernel.total_write), (100 + 360 + 660) * mb);
}

TEST(SyntheticRun, UncountedMemsetsMatterAboveAThousandthOfTheTotals) {
  const auto omitted = [](uint64_t bytes) {
    return with_uncounted({.kind = WorkKind::memset, .name = "memset", .copy_bytes = bytes}).totals_omit;
  };
  EXPECT_EQ(omitted(4999), "");
  EXPECT_EQ(omitted(5001), "2 copies or memsets whose bytes were never counted");
  EXPECT_NE(omitted(0), "") << "their sizes are unknown";
}

TEST(SyntheticRun, AGraphsBytesAreNotCountedAgainInItsNodes) {
  SyntheticProfile profile;
  const Id graph = profile.add_shape({.kind = WorkKind::graph, .name = "graph 1"});
  profile.count_live(graph, 3 * mb, 0, 0);
  profile.study(profile.add_shape({.name = "node", .graph = graph}), {{dram_read, 2 * mb}, {dram_write, 0}});
  const Report report = analyze_profiles({profile});
  EXPECT_EQ(only_kernel(report, "node").graph, "graph 1");
  EXPECT_EQ(bytes_of(report.total_read), 30 * mb);
}

TEST(SyntheticRun, CopiesToTheDeviceBelongToTheCopyEngine) {
  SyntheticProfile profile;
  profile.count_live(profile.add_shape({.kind = WorkKind::copy_to_device, .name = "copy"}), 0, 0, 16 * mb);
  profile.count_live(profile.add_shape({.kind = WorkKind::memset, .name = "memset"}), 0, 4 * mb, 4 * mb);
  const Report report = analyze_profiles({profile});
  EXPECT_TRUE(report.kernels.empty());
  EXPECT_EQ(client(report.clients, "copy-engine").dram_write, 160 * mb);
  EXPECT_EQ(client(report.clients, "sm").dram_write, 40 * mb);
}

TEST(SyntheticKernel, WritesBeyondItsStoresAreInherited) {
  SyntheticProfile profile;
  profile.count_live(profile.add_shape({.name = "after a memset"}), 8 * mb, 4 * mb, 7 * mb);
  profile.count_live(profile.add_shape({.name = "twin"}), 8 * mb, 4 * mb, 4 * mb);
  const Report report = analyze_profiles({profile});
  const KernelReport& kernel = only_kernel(report, "after a memset");
  EXPECT_TRUE(has_id(kernel.findings, "inherited-dirty"));
  EXPECT_EQ(client(kernel.clients, "earlier-work").dram_write, 3 * mb);
  EXPECT_TRUE(only_kernel(report, "twin").findings.empty());
}

TEST(SyntheticKernel, AFewBytesAreTooSmallToMeasure) {
  SyntheticProfile profile;
  profile.study(profile.add_shape({.name = "one float"}), {{dram_read, 512}, {dram_write, 0}, {l2_reads, 32}});
  profile.study(profile.add_shape({.name = "twin"}), {{dram_read, mb}, {dram_write, 0}, {l2_reads, mb}});
  const Report report = analyze_profiles({profile});
  EXPECT_TRUE(has_id(only_kernel(report, "one float").findings, "too-small-to-measure"));
  EXPECT_TRUE(only_kernel(report, "twin").findings.empty());
}

TEST(SyntheticKernel, ItsFloorIsTheNearestCalibrationThatCountedDram) {
  SyntheticProfile profile;
  const auto calibrate = [&](double floor) { profile.study(0, {{dram_read, floor}, {dram_write, 0}}); };
  calibrate(1000);
  profile.study(profile.add_shape({.name = "early"}), {{dram_read, 9000}});
  profile.observe(0, Method::live);
  profile.study(profile.add_shape({.name = "late"}), {{dram_read, 9000}});
  calibrate(3000);
  profile.study(profile.add_shape({.name = "last"}), {{dram_read, 9000}});
  profile.study(profile.add_shape({.name = "after it"}), {{dram_read, 9000}});
  profile.study(0, {{l2_reads, 0}});
  const Report report = analyze_profiles({profile});
  EXPECT_EQ(bytes_of(only_kernel(report, "early").cold.dram_read), 8000);
  for (const char* name : {"late", "last", "after it"})
    EXPECT_EQ(bytes_of(only_kernel(report, name).cold.dram_read), 6000) << name;
}

TEST(SyntheticKernel, TheDramCountersOtherNamesMeanTheSame) {
  SyntheticProfile profile;
  profile.study(profile.add_shape({.name = "kernel"}),
                {{{dram_read.other_name}, 2 * mb}, {{dram_write.other_name}, mb}});
  const Report report = analyze_profiles({profile});
  EXPECT_EQ(bytes_of(only_kernel(report, "kernel").cold.dram_read), 2 * mb);
  EXPECT_EQ(all_written(only_kernel(report, "kernel")), mb);
}

TEST(AskedMetrics, AreGivenUnderTheNamesThatWereTyped) {
  SyntheticProfile profile;
  profile.process.settings = "--mode explain --metrics 'flop_count_sp, dram__bytes_read' --quiet 1";
  const auto& [add, multiply, fused] = std::tie(operations[0], operations[1], operations[2]);
  profile.study(profile.add_shape({.name = "kernel"}),
                {{dram_read, mb}, {dram_write, 0}, {add, 1000}, {multiply, 200}, {fused, 2 * 30}});
  const KernelReport kernel = only_kernel(analyze_profiles({profile}), "kernel");
  EXPECT_EQ(std::ranges::find(kernel.counters, "flop_count_sp", &RawCounter::name)->value, 1260);
  EXPECT_TRUE(contains(kernel.explanation.back(), "`flop_count_sp` is 1,260 cold"));
  EXPECT_TRUE(contains(kernel.explanation.back(), "`dram__bytes_read` is 1,000,000 cold"));
}

TEST(Clients, TheSmsAreChargedNoMoreThanTheyStore) {
  SyntheticProfile profile;
  profile.study(profile.add_shape({.name = "long"}, 1),
                {{dram_read, 0}, {dram_write, 18 * mb}, {l2_writes, 64}, {l2_reductions, 32}, {l2_atomics, 0}}, 2 * mb);
  const Report report = analyze_profiles({profile});
  for (const std::vector<ClientTraffic>& clients : {only_kernel(report, "long").clients, report.clients}) {
    EXPECT_EQ(client(clients, "sm").dram_write, 96);
    EXPECT_EQ(client(clients, "other").dram_write, 20 * mb - 96);
  }
}

// Before Hopper, the live pass has no room for them.
TEST(Clients, WritesAreNotSplitIfAtomicsWereNotCounted) {
  SyntheticProfile profile;
  profile.observe(profile.add_shape({.name = "scatter"}), Method::live);
  profile.measure(Role::live, {{dram_read, 8 * mb}, {dram_write, 4 * mb}, {l2_reads, 4 * mb}, {l2_writes, 0}});
  const Report report = analyze_profiles({profile});
  for (const std::vector<ClientTraffic>& clients : {only_kernel(report, "scatter").clients, report.clients}) {
    ASSERT_EQ(clients.size(), 1U);
    EXPECT_PRED2(contains, client(clients, "sm").note, "atomics were not counted");
  }
  EXPECT_EQ(client(report.clients, "sm").dram_write, 40 * mb);
}

TEST(Clients, ACopyIsChargedNoMoreThanItCopies) {
  SyntheticProfile profile;
  profile.count_live(profile.add_shape({.kind = WorkKind::copy_to_device, .copy_bytes = 4096}), 0, 0, 60 * mb);
  const Report report = analyze_profiles({profile});
  const std::vector<ClientTraffic>& clients = report.transfers.at(0).clients;
  EXPECT_EQ(client(clients, "copy-engine").dram_write, 4096);
  EXPECT_EQ(client(clients, "earlier-work").dram_write, 50 << 20);
  EXPECT_EQ(client(clients, "other").dram_write, 60 * mb - 4096 - (50 << 20));
}

}  // namespace
}  // namespace dramlens::report
