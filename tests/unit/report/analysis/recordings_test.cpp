// Profiles that a real GPU recorded, against what follows from the samples' sizes.
#include <gtest/gtest.h>

#include <cmath>

#include "config/output/output_folder.h"
#include "profile/counters.h"
#include "profile/demangle.h"
#include "profile/profile_file.h"
#include "tests/unit/report/analysis/report_lookup.h"

namespace dramlens::report {
namespace {

constexpr double kib = 1024;

std::vector<std::filesystem::path> files_of(const std::string& recording) {
  return config::find_profiles(DRAMLENS_SOURCE_DIR "/tests/recordings/" + recording);
}

const Report& report_on(const std::string& recording) {
  static std::map<std::string, Report> reports;
  if (!reports.contains(recording)) reports[recording] = analyze_files(files_of(recording));
  return reports[recording];
}

const KernelReport& kernel_in(const std::string& recording, const std::string& function) {
  for (const KernelReport& kernel : report_on(recording).kernels) {
    if (function_name(kernel.name) == function) return only_kernel(report_on(recording), kernel.name);
  }
  throw std::runtime_error(recording + " has no " + function);
}

const KernelReport& pattern(const std::string& name) {
  return kernel_in("patterns", name);
}

double threads_of(const KernelReport& kernel) {
  double threads = 1;
  for (size_t axis = 0; axis < 3; ++axis) threads *= static_cast<double>(kernel.grid.at(axis)) * kernel.block.at(axis);
  return threads;
}

testing::AssertionResult is_about(double measured, double expected) {
  if (std::abs(measured - expected) <= std::max(0.02 * std::abs(expected), 4 * kib)) return testing::AssertionSuccess();
  return testing::AssertionFailure() << measured << " is not within 2% or 4 KiB of " << expected;
}

void expect_sum(const std::vector<LedgerLine>& lines, const Figure& figure) {
  if (lines.empty()) return;
  double sum = 0;
  for (const LedgerLine& line : lines) sum += line.bytes;
  EXPECT_NEAR(sum, bytes_of(figure), 0.5);
  EXPECT_EQ(lines.back().cause, Cause::remainder);
}

class Recording : public testing::TestWithParam<std::string> {
 protected:
  const Report& report = report_on(GetParam());
};

TEST_P(Recording, OpensWholeWithEveryLaunch) {
  EXPECT_TRUE(report.complete);
  EXPECT_FALSE(report.kernels.empty() || report.verdict.empty());
  uint64_t recorded = 0;
  for (const auto& file : files_of(GetParam())) {
    for (const Tally& tally : read_profile(file).tallies) recorded += tally.launches;
  }
  uint64_t reported = 0;
  for (const auto* entries : {&report.kernels, &report.transfers}) {
    for (const KernelReport& entry : *entries) reported += entry.launches;
  }
  EXPECT_EQ(reported, recorded);
}

TEST_P(Recording, LedgersAndClientsSumToTheirFigures) {
  for (const KernelReport& kernel : report.kernels) {
    SCOPED_TRACE(kernel.name);
    // Graphs.EitherAGraphOrItsNodesHaveLedgers covers that recording.
    if (GetParam() != "graphs") {
      EXPECT_EQ(kernel.ledger.read.empty(), GetParam() == "sample");
    }
    expect_sum(kernel.ledger.read, kernel.cold.dram_read);
    expect_sum(kernel.ledger.write, kernel.cold.dram_write);
    expect_sum(kernel.cold_to_live.read, kernel.live.dram_read);
    expect_sum(kernel.cold_to_live.write, kernel.live.dram_write);
    for (const Figure& figure : {kernel.live.dram_read, kernel.cold.dram_read, kernel.warm.dram_read}) {
      EXPECT_TRUE(figure.value || !figure.missing.empty());
    }
  }
  double read = 0;
  double written = 0;
  for (const ClientTraffic& client : report.clients) {
    read += client.dram_read.value_or(0);
    written += client.dram_write.value_or(0);
  }
  EXPECT_NEAR(read, bytes_of(report.total_read), 1e-6 * read);
  EXPECT_NEAR(written, bytes_of(report.total_write), 1e-6 * written);
}

INSTANTIATE_TEST_SUITE_P(Each, Recording, testing::Values("vec_add", "patterns", "train", "halo", "sample", "graphs"),
                         [](const auto& name) { return name.param; });

TEST(VecAdd, TheWritesThatDramDidNotCountWereStillInL2) {
  const KernelReport& add = kernel_in("vec_add", "vec_add");
  ASSERT_EQ(threads_of(add), 1024);
  EXPECT_NEAR(bytes_of(add.cold.dram_read), 8 * kib, kib);
  EXPECT_NEAR(bytes_of(add.cold.dram_write), 0, kib);
  EXPECT_NEAR(all_written(add), 4 * kib, kib);
  EXPECT_EQ(line_bytes(add.ledger.read, "requested"), 8 * kib);
  EXPECT_EQ(line_bytes(add.ledger.write, "requested"), 4 * kib);
  EXPECT_TRUE(has_id(add.findings, "deferred-writeback"));
  EXPECT_EQ(bytes_of(add.throughput.flops), 1024);
}

TEST(Graphs, EitherAGraphOrItsNodesHaveLedgers) {
  size_t nodes = 0;
  for (const KernelReport& node : report_on("graphs").kernels) {
    if (node.graph.empty()) continue;
    ++nodes;
    EXPECT_NE(node.ledger.read.empty(), only_kernel(report_on("graphs"), node.graph).ledger.read.empty()) << node.name;
  }
  EXPECT_EQ(nodes, 13);  // the kernels of graphs.cu, less the one outside a graph and the conditional one
}

// Each graph here loads and stores 1 MiB in whole sectors.
TEST(Graphs, OneThatIsMeasuredWholeStartsFromSectors) {
  for (const char* node : {"before_host_node", "through_scratch", "in_child_graph", "first_branch"}) {
    SCOPED_TRACE(node);
    const KernelReport& graph = only_kernel(report_on("graphs"), kernel_in("graphs", node).graph);
    for (const auto* lines : {&graph.ledger.read, &graph.ledger.write}) {
      EXPECT_TRUE(is_about(line_bytes(*lines, "requested"), 1024 * kib));
      EXPECT_EQ(lines->at(0).basis, Basis::estimated);
    }
    EXPECT_TRUE(contains(graph.ledger.partial, "graph launch"));
    EXPECT_FALSE(has_id(graph.findings, "uncoalesced"));
    EXPECT_FALSE(graph.throughput.flops.value);
  }
}

TEST(Graphs, TheLaunchThatTheProfilerStalledIsLeftOutOfTheTimes) {
  // 2 MiB take under 50 us even at a hundredth of the card's bandwidth.
  constexpr int64_t limit_ns = 50'000;
  for (const char* name : {"before_host_node", "through_scratch", "in_child_graph", "first_branch"}) {
    const KernelReport& node = kernel_in("graphs", name);
    for (const KernelReport* entry : {&node, &only_kernel(report_on("graphs"), node.graph)}) {
      SCOPED_TRACE(entry->name);
      EXPECT_EQ(entry->launches, 64);
      EXPECT_GT(entry->min_ns, 0);
      EXPECT_LT(entry->max_ns, limit_ns);
      EXPECT_GE(entry->total_ns, 64 * entry->min_ns);
      EXPECT_LE(entry->total_ns, 64 * entry->max_ns);
    }
  }
}

TEST(Halo, FourRanksMergeIntoOneEntry) {
  const KernelReport& diffuse = kernel_in("halo", "diffuse");
  const double strip = 4 * threads_of(diffuse);
  ASSERT_EQ(diffuse.ranks.size(), 4U);
  for (const RankShare& rank : diffuse.ranks) {
    EXPECT_EQ(rank.launches, diffuse.launches / 4);
    EXPECT_TRUE(is_about(rank.dram_read.value(), strip));
    EXPECT_TRUE(is_about(rank.dram_write.value(), strip));
  }
}

TEST(Train, MatrixProductsThatLoadByTmaAreEstimatedFromFills) {
  int products = 0;
  for (const KernelReport& kernel : report_on("train").kernels) {
    if (!kernel.name.starts_with("nvjet")) continue;
    ++products;
    const double read = bytes_of(kernel.cold.dram_read);
    EXPECT_GE(line_bytes(kernel.ledger.read, "requested"), read) << kernel.name;
    EXPECT_NEAR(line_bytes(kernel.ledger.read, "remainder"), 0, 0.01 * read) << kernel.name;
    EXPECT_TRUE(kernel.ledger.miss_counts.value().uses_fills) << kernel.name;
    EXPECT_EQ(kernel.ledger.read.back().basis, Basis::estimated) << kernel.name;
    EXPECT_TRUE(is_about(all_written(kernel), line_bytes(kernel.ledger.write, "requested"))) << kernel.name;
  }
  EXPECT_GT(products, 0);
}

// A product of 4,096 x 512 x 2,048 in bf16 needs 8.0 us of an H200's tensor cores.
TEST(Train, LargeMatrixProductsAreBoundByArithmetic) {
  constexpr double flops = 2.0 * 4096 * 512 * 2048;
  constexpr double least_ns = flops / (132 * 4096 * 1.98);
  int products = 0;
  for (const KernelReport& kernel : report_on("train").kernels) {
    if (kernel.throughput.tensor_flops.value != flops) continue;
    ++products;
    EXPECT_NEAR(bytes_of(kernel.throughput.arithmetic_fraction), least_ns * kernel.launches / kernel.total_ns, 1e-6);
    EXPECT_EQ(kernel.bottleneck.id, "arithmetic") << kernel.name;
  }
  EXPECT_GT(products, 0);
}

TEST(Train, MulticastIsNotTakenForHitsInL2) {
  int products = 0;
  for (const KernelReport& kernel : report_on("train").kernels) {
    if (!kernel.name.starts_with("nvjet")) continue;
    ++products;
    const auto at_l2 = std::ranges::find(kernel.counters, counter::l2_reads.name, &RawCounter::name);
    ASSERT_NE(at_l2, kernel.counters.end());
    EXPECT_LE(-line_bytes(kernel.ledger.read, "l2-hits"), counter::sector * at_l2->spread.high) << kernel.name;
  }
  EXPECT_GT(products, 0);
}

TEST(Patterns, EachKernelIsToldWhatLimitsIt) {
  for (const KernelReport& kernel : report_on("patterns").kernels) {
    EXPECT_EQ(std::ranges::count(kernel.explanation, kernel.bottleneck.text), 1) << kernel.name;
    EXPECT_FALSE(has_id(kernel.findings, "misaligned")) << kernel.name;
  }
  EXPECT_EQ(pattern("reread_large").bottleneck.id, "dram");
  EXPECT_EQ(pattern("zero_copy").bottleneck.id, "link");
  EXPECT_EQ(pattern("unused_sum").bottleneck.id, "launch");
  EXPECT_EQ(pattern("histogram_global").bottleneck.id, "undecided") << "no counter here shows contended atomics";
}

TEST(Sample, KernelsHaveLiveFiguresAndTheTimelineIsMeasured) {
  const Report& report = report_on("sample");
  EXPECT_EQ(report.timeline_basis, Basis::measured);
  double by_kernels = 0;
  for (const KernelReport& kernel : report.kernels) {
    by_kernels += kernel.total_read.value.value_or(0);
    EXPECT_TRUE(!kernel.live.dram_read.value || kernel.live.dram_read.basis != Basis::measured);
  }
  EXPECT_GT(by_kernels, 0.5 * bytes_of(report.total_read));
  EXPECT_LT(by_kernels, 1.02 * bytes_of(report.total_read));
}

// In bytes for each thread. A line of the read ledger that is not named is zero.
struct Arithmetic {
  const char* kernel;
  std::map<std::string, double> read_lines;
  double written;
};

TEST(Patterns, ReadLedgersAndWritesFollowFromTheAccessPattern) {
  const std::vector<Arithmetic> patterns{
      {"stream", {{"requested", 4}}, 4},
      {"stride_2", {{"requested", 4}, {"uncoalesced", 4}}, 4},
      {"stride_8", {{"requested", 4}, {"uncoalesced", 28}}, 4},
      {"stride_16", {{"requested", 4}, {"uncoalesced", 28}, {"fetch-granularity", 32}}, 4},
      {"half_records", {{"requested", 4}, {"fetch-granularity", 4}}, 4},
      {"packed_records", {{"requested", 4}}, 4},
      {"gather", {{"requested", 8}, {"uncoalesced", 28}, {"fetch-granularity", 32}}, 4},
      {"full_writes", {}, 4},
      {"register_array", {{"requested", 4}}, 4},
      {"scatter_add", {{"requested", 4}, {"atomics", 4}}, 4},
      {"zero_copy", {{"requested", 8}, {"host-or-peer", -4}}, 4},
      {"constant_table", {{"instructions-and-constants", 1}}, 4},
      {"reread_small", {{"requested", 16}, {"l2-hits", -8}}, 0},
  };
  for (const auto& [name, read_lines, written] : patterns) {
    SCOPED_TRACE(name);
    const KernelReport& kernel = pattern(name);
    const double threads = threads_of(kernel);
    double read = 0;
    for (const auto& [cause, bytes] : read_lines) {
      EXPECT_TRUE(is_about(line_bytes(kernel.ledger.read, cause), bytes * threads)) << cause;
      read += bytes * threads;
    }
    for (const LedgerLine& line : kernel.ledger.read) {
      EXPECT_TRUE(read_lines.contains(to_string(line.cause)) || std::abs(line.bytes) < 0.01 * read + 4 * kib)
          << to_string(line.cause);
    }
    EXPECT_TRUE(is_about(bytes_of(kernel.cold.dram_read), read));
    EXPECT_TRUE(is_about(all_written(kernel), written * threads));
  }
}

TEST(Patterns, StoresOfOneFloatDirtyWholeSectors) {
  const KernelReport& scattered = pattern("partial_writes");
  EXPECT_TRUE(is_about(all_written(scattered), 32 * threads_of(scattered)));
  EXPECT_TRUE(is_about(line_bytes(scattered.ledger.write, "uncoalesced"), 28 * threads_of(scattered)));
  EXPECT_TRUE(is_about(line_bytes(scattered.ledger.read, "ecc-fill"), bytes_of(scattered.cold.dram_read)));

  // A sector that L2 evicts before it is whole is filled from DRAM, and written once more.
  const KernelReport& transpose = pattern("transpose_naive");
  const double elements = 2048.0 * 2048;
  EXPECT_TRUE(is_about(all_written(transpose), 4 * elements + line_bytes(transpose.ledger.read, "ecc-fill")));
  EXPECT_TRUE(is_about(line_bytes(transpose.ledger.write, "uncoalesced"), 28 * elements));
}

TEST(Patterns, BothMatrixProductsReadEachMatrixOnce) {
  for (const char* name : {"matmul_naive", "matmul_tiled"}) {
    const KernelReport& product = pattern(name);
    const double elements = threads_of(product);
    EXPECT_TRUE(is_about(bytes_of(product.cold.dram_read), 8 * elements)) << name;
    EXPECT_TRUE(is_about(all_written(product), 4 * elements)) << name;
    EXPECT_TRUE(is_about(bytes_of(product.throughput.flops), 2 * elements * std::sqrt(elements))) << name;
  }
}

TEST(Patterns, TheTableAndTheIndicesOfAGatherAreToldApart) {
  const KernelReport& gather = pattern("gather");
  ASSERT_EQ(gather.buffers.size(), 3U);
  EXPECT_TRUE(is_about(gather.buffers[0].dram_read.value(), 64 * threads_of(gather)));
  EXPECT_TRUE(is_about(gather.buffers[1].dram_read.value(), 4 * threads_of(gather)));
  EXPECT_TRUE(is_about(gather.buffers[2].l2_write.value(), 4 * threads_of(gather)));
}

TEST(Patterns, EveryLedgerClosesWithinOnePercent) {
  for (const KernelReport& kernel : report_on("patterns").kernels) {
    const double moved = bytes_of(kernel.cold.dram_read) + all_written(kernel);
    EXPECT_EQ(kernel.ledger.partial, "") << kernel.name;
    for (const auto* lines : {&kernel.ledger.read, &kernel.ledger.write}) {
      EXPECT_NEAR(line_bytes(*lines, "remainder"), 0, std::max(0.01 * moved, 4 * kib)) << kernel.name;
    }
  }
}

TEST(Patterns, EachFindingIsGivenForItsSampleAndNotForTheTwin) {
  const std::vector<std::array<const char*, 3>> cases{{"uncoalesced", "stride_8", "stream"},
                                                      {"uncoalesced", "transpose_naive", "transpose_tiled"},
                                                      {"fetch-granularity", "half_records", "packed_records"},
                                                      {"ecc-fill", "partial_writes", "full_writes"},
                                                      {"l2-capacity", "reread_large", "reread_chunked"},
                                                      {"l2-persistence", "table_evicted", "reread_large"},
                                                      {"local-memory", "local_array", "register_array"},
                                                      {"atomics", "scatter_add", "stream"},
                                                      {"atomics", "histogram_global", "histogram_shared"},
                                                      {"host-or-peer", "zero_copy", "stream"},
                                                      {"no-traffic", "unused_sum", "reduction"},
                                                      {"compression", "compressible", "stream"},
                                                      {"deferred-writeback", "stream", "reread_small"}};
  for (const auto& [finding, sample, twin] : cases) {
    EXPECT_TRUE(has_id(pattern(sample).findings, finding)) << finding << " of " << sample;
    EXPECT_FALSE(has_id(pattern(twin).findings, finding)) << finding << " of " << twin;
  }
  EXPECT_FALSE(has_id(report_on("patterns").findings, "background-traffic"));
}

TEST(Patterns, OnlyKernelsWithAFaultAreToldToChange) {
  const auto is_told = [](const char* name) {
    return std::ranges::any_of(pattern(name).findings, &Finding::actionable);
  };
  for (const char* name : {"table_evicted", "table_no_set_aside", "gather"}) EXPECT_TRUE(is_told(name)) << name;
  for (const char* name : {"table_persisting", "stream", "packed_records", "full_writes", "transpose_tiled",
                           "reread_small", "matmul_tiled", "reduction"}) {
    EXPECT_FALSE(is_told(name)) << name;
  }
}

}  // namespace
}  // namespace dramlens::report
