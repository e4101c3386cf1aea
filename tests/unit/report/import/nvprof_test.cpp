// Every input here is synthetic, in nvprof's layouts.
#include <fmt/format.h>

#include "profile/legacy_metrics.h"
#include "tests/unit/report/import/import_support.h"

namespace dramlens::report {
namespace {

std::string text_table(const std::string& rows, const std::string& gpu = "Tesla V100-SXM2-16GB") {
  return fmt::format("Invocations  Metric Name  Metric Description  Min  Max  Avg\nDevice \"{} (1)\"\n  Kernel: k\n{}",
                     gpu, rows);
}

TEST(NvprofImport, ReadsSeveralRunsOfTheTextForm) {
  const Profile profile = import_profile(fixture("synthetic-nvprof-p100-small.txt"));
  EXPECT_EQ(profile.process.source, "nvprof");
  EXPECT_EQ(profile.process.command, "./vecadd 1024");
  EXPECT_EQ(profile.devices.at(0).l2_bytes, 4 << 20);
  EXPECT_EQ(profile.tallies.at(0).launches, 3U);
  EXPECT_EQ(profile.tallies[0].total_ns, 0);
  EXPECT_EQ(profile.measurements.at(0).role, Role::live);
  EXPECT_THAT(series_of(profile, dram_write).samples, testing::ElementsAre(256, 384, 0));
  EXPECT_EQ(mean_of(profile, "flop_count_sp"), 1024);
}

TEST(NvprofImport, ReadsTheCsvForm) {
  const Profile profile = import_profile(fixture("synthetic-nvprof-p100-large.csv"));
  EXPECT_EQ(profile.devices.at(0).name, "Tesla P100-PCIE-16GB");
  EXPECT_EQ(profile.shapes.at(0).name, "vecAdd(float*, float*, float*, int)");
  EXPECT_EQ(mean_of(profile, dram_write), 4688032);
}

TEST(NvprofImport, TheCommandLosesASpreadsheetsPadding) {
  const std::string padded = replaced(fixture("synthetic-nvprof-p100-large.csv"), "1048576\n", "1048576,,,\n");
  EXPECT_EQ(import_profile(padded).process.command, "./vecadd 1048576");
}

TEST(NvprofImport, ReadsATraceWithARowForEachLaunch) {
  const Profile profile = import_profile(
      "\"Device\",\"Context\",\"Stream\",\"Kernel\",\"Correlation_ID\",\"dram_read_transactions\","
      "\"dram_read_throughput\",\"dram_utilization\"\n,,,,,,GB/s,\n"
      "\"Tesla P100 (0)\",\"1\",\"7\",\"k\",43,33554432,2.000000,\"Low (1)\"\n"
      "\"Tesla P100 (0)\",\"1\",\"7\",\"k\",49,1024,1.000000,\"Low (1)\"\n");
  ASSERT_EQ(profile.observations.size(), 2U);
  EXPECT_EQ(mean_of(profile, dram_read), 1 << 30);
  EXPECT_EQ(mean_of(profile, "gpu__time_duration.sum"), 5e8) << "nvprof's GB is 2^30 bytes";
}

TEST(NvprofImport, KeepsTheCountAndRangeOfASummary) {
  const Profile profile = import_profile(
      text_table("10 dram_read_bytes Total bytes read from DRAM to L2 cache 1.5000e+06 9.0000e+06 2.0000e+06\n"
                 "iteration 3 took 1 2 3\n10 dram_utilization Device Memory Utilization Low (1) Mid (5) Low (2)\n"
                 "10 gld_efficiency Global Memory Load Efficiency 12.50% 12.50% 12.50%\n"
                 "10 gld_transactions Global Load Transactions 1000 1000 1000\n"));
  const Series& reads = series_of(profile, dram_read);
  EXPECT_EQ(std::tuple(reads.count, reads.sum, reads.min, reads.max), std::tuple(10U, 2e7, 1.5e6, 9e6));
  EXPECT_EQ(profile.devices[0].ordinal, 1);
  EXPECT_EQ(mean_of(profile, "smsp__sass_data_bytes_mem_global_op_ld.sum"), 4000);
  EXPECT_THAT(profile.notices, has_notice("import-averaged"));
}

TEST(NvprofImport, DoesNotTakeOlderChipsTransactionsForSectors) {
  const std::string rows = "1 gld_transactions Loads 8 8 8\n1 l2_tex_read_transactions Reads 0 0 0\n";
  const Profile kepler = import_profile(text_table(rows, "Tesla K80"));
  EXPECT_THAT(kepler.measurements.at(0).counters,
              testing::ElementsAre(testing::Key("gld_transactions"), testing::Key("l2_tex_read_transactions")));
}

TEST(NvprofImport, JoinsRunsThatCollectedDifferentMetrics) {
  const Profile profile = import_profile(text_table("5 dram_read_bytes Reads 64 64 64\n") +
                                         text_table("5 dram_write_bytes Writes 32 32 32\n"));
  EXPECT_EQ(profile.tallies.at(0).launches, 5U);
  EXPECT_EQ(mean_of(profile, dram_read), 64);
  EXPECT_EQ(mean_of(profile, dram_write), 32);
}

TEST(NvprofImport, NamesTheCauseOfEachRefusal) {
  EXPECT_THAT(refusal_of(text_table("1 dram_write_bytes Total bytes written from L2 cache to DRAM 256 2")),
              testing::HasSubstr("line 4"));
  EXPECT_THAT(refusal_of("==7== Profiling result:\n GPU activities: 100.00% 2.4us 1 2.4us 2.4us 2.4us k\n"),
              testing::HasSubstr("--metrics"));
}

TEST(NvprofImport, ARowWithADamagedCountIsNotPassedOver) {
  const std::string file = fixture("synthetic-nvprof-p100-large.csv");
  EXPECT_THAT(refusal_of(replaced(file, ",1,\"dram_write_bytes", ",n/a,\"dram_write_bytes")),
              testing::HasSubstr(R"(line 6: the column "invocations" holds "n/a")"));
}

TEST(NvprofImport, ASpreadsheetsTotalRowIsNoKernel) {
  const Profile profile = import_profile(fixture("synthetic-nvprof-p100-large.csv") + "Total,,2,,,9,9,9\n");
  EXPECT_EQ(profile.shapes.size(), 1U);
  EXPECT_EQ(mean_of(profile, dram_write), 4'688'032);
}

TEST(LegacyMetrics, CountsAFusedMultiplyAddTwice) {
  const auto each = [](const std::string& name) { return name.find("ffma") != std::string::npos ? 100.0 : 1.0; };
  EXPECT_EQ(legacy_value("flop_count_sp", each), 202);
}

TEST(LegacyMetrics, HasNoValueWithoutEveryPart) {
  const auto no_adds = [](const std::string& name) {
    return name.find("fadd") == std::string::npos ? std::optional(1.0) : std::nullopt;
  };
  EXPECT_EQ(legacy_value("flop_count_sp", no_adds), std::nullopt);
  EXPECT_EQ(legacy_value("dram__bytes_read.sum", no_adds), std::nullopt);
}

TEST(LegacyMetrics, AvoidsTheErrorsOfThePublishedTable) {
  EXPECT_THAT(modern_metrics("l2_tex_write_transactions"), testing::ElementsAre(testing::HasSubstr("op_write")));
  EXPECT_THAT(modern_metrics("gst_transactions"), testing::ElementsAre(testing::HasSubstr("t_sectors")));
}

}  // namespace
}  // namespace dramlens::report
