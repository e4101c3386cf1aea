// All figures here are synthetic.
#include <fmt/format.h>

#include <regex>

#include "tests/unit/report/import/import_support.h"

namespace dramlens::report {
namespace {

using testing::HasSubstr;

constexpr const char* dram_total = "dram__bytes.sum";
constexpr const char* plain_heading = "copy(float *) (8, 1, 1)x(64, 1, 1), Context 1, Stream 7, Device 0, CC 8.6\n";

void expect_triad_and_fill(const Profile& profile) {
  ASSERT_EQ(profile.shapes.size(), 2U);
  EXPECT_EQ(profile.shapes[0].name, "void triad<float, (int)4>(const T1 *, const T1 *, T1 *)");
  EXPECT_EQ(profile.shapes[0].grid, (Dim3{4096, 2, 1}));
  EXPECT_EQ(profile.shapes[0].registers, 18U);
  EXPECT_EQ(profile.tallies[0].total_ns, 25000);
  EXPECT_DOUBLE_EQ(mean_of(profile, dram_total), 960e9 * 25e-6);
  EXPECT_FALSE(profile.measurements[0].counters.contains(dram_read));
  EXPECT_EQ(profile.shapes[1].name, "fill");
  EXPECT_DOUBLE_EQ(mean_of(profile, dram_read, 1), 2050);
  EXPECT_EQ(mean_of(profile, dram_write, 1), 4194304);
  ASSERT_EQ(profile.devices.size(), 1U);
  EXPECT_EQ(std::tuple(profile.devices[0].ordinal, profile.devices[0].compute_major), std::tuple(1, 8));
}

TEST(NcuText, ReadsTheDetailsPagePastOutputAndAdvice) {
  const Profile profile = import_profile(fixture("synthetic-ncu-text.txt"));
  expect_triad_and_fill(profile);
  EXPECT_EQ(std::tuple(profile.process.pid, profile.process.command), std::tuple(4100, "triad"));
  EXPECT_EQ(profile.devices[0].sm_count, 108);
  EXPECT_THAT(profile.notices, has_notice("import-rounded"));
}

TEST(NcuText, GivesTheSameResultHoweverItWasPasted) {
  const std::string clean = fixture("synthetic-ncu-text.txt");
  const std::vector<std::pair<const char*, std::string>> forms{
      {"single spaces", std::regex_replace(clean, std::regex(" +"), " ")},
      {"tabs", std::regex_replace(clean, std::regex("  +"), "\t")},
      {"quoted", replaced(clean, "\n", "\n> ")},
      {"in a comment", replaced(clean, "\n", "\n// ")},
      {"no blank lines", replaced(clean, "\n\n", "\n")},
      {"no rules", std::regex_replace(clean, std::regex(" +--[- ]+\n"), "")},
      {"broken before the grid", replaced(replaced(clean, " (4096", " \n  (4096"), " (1024", "\n(1024")},
      {"broken in the name", replaced(clean, "(const T1 *, const", "(const T1 *,\nconst")},
      {"broken among the fields", replaced(clean, "Context 1, ", "Context 1,\n")},
      {"broken after the stream", replaced(clean, "Stream 7, ", "Stream 7,\n")},
      {"labels with names", replaced(clean, "Duration    ", "Duration (gpu__time_duration.sum)")},
      {"spaces in numbers", replaced(clean, "4,194,304", "4\u202f194\u202f304")},
      {"instances", replaced(clean, "4,194,304", "4,194,304 (2,097,152;\n2,097,152)")},
  };
  for (const auto& [form, text] : forms) {
    SCOPED_TRACE(form);
    expect_triad_and_fill(import_profile(text));
  }
}

TEST(NcuText, ReadsOlderHeadingsAndTheRawPage) {
  const Profile profile = import_profile(
      "  sum(float const *,int), 2021-Mar-04 10:11:12, Context 1, Stream 7\n"
      "  device__attribute_display_name        Tesla V100-SXM2-16GB\n"
      "  dram__bytes.sum.per_second  Gbyte/second  1,50\n"
      "  dram__bytes_read.sum  byte  1.048.576\n  dram__bytes_write.sum  byte  0\n"
      "  gpu__time_duration.sum  usecond  7,25\n  launch__grid_size  1.024\n");
  EXPECT_EQ(profile.shapes.at(0).name, "sum(float const *,int)");
  EXPECT_EQ(profile.shapes[0].grid, (Dim3{1024, 1, 1}));
  EXPECT_EQ(profile.devices.at(0).l2_bytes, 6 << 20);
  EXPECT_EQ(mean_of(profile, dram_read), 1048576);
  EXPECT_FALSE(profile.measurements[0].counters.contains(dram_total)) << "reads and writes say more";
}

TEST(NcuText, ReadsEachKindOfSummary) {
  const std::string by_gpu = fixture("synthetic-ncu-summary.txt");
  const std::string bare = replaced(by_gpu, "  Device 1, CC 8.0\n", "");
  for (const std::string& text :
       {by_gpu, replaced(by_gpu, "131,0", "131 0"), replaced(bare, ", Invocations", ", Device 1, CC 8.0, Invocations"),
        replaced(bare, " (512, 1, 1)x(256, 1, 1), Invocations 10",
                 ", Block Size 256, Grid Size 512, Device 1, 10 invocations")}) {
    const Profile profile = import_profile(text);
    EXPECT_EQ(profile.shapes.at(0).name, "scale(float *, int)");
    EXPECT_EQ(profile.shapes[0].grid, (Dim3{512, 1, 1}));
    EXPECT_EQ(profile.devices.at(0).ordinal, 1);
    EXPECT_EQ(mean_of(profile, dram_read), 131075.5 * 32);
    const Tally& tally = profile.tallies.at(0);
    EXPECT_EQ(std::tuple(tally.launches, tally.total_ns, tally.min_ns, tally.max_ns),
              std::tuple(10U, 80000, 7000, 9000));
  }
}

TEST(NcuText, RunsWithOtherMetricsDescribeOneLaunch) {
  const Profile profile =
      import_profile(fmt::format("{0}Duration us 4.00\n\nlater:\n{0}dram__bytes_read.sum byte 640\n", plain_heading));
  EXPECT_EQ(std::tuple(profile.tallies.at(0).launches, profile.tallies[0].total_ns), std::tuple(1U, 4000));
  EXPECT_EQ(mean_of(profile, dram_read), 640);
}

TEST(NcuText, ATableWithoutItsHeadingIsNotTheLastKernels) {
  const std::string table = "Section: Command line profiler metrics\ndram__bytes_read.sum Mbyte {}\n\n";
  const auto with = [&](const char* megabytes) { return fmt::format(fmt::runtime(table), megabytes); };
  const Profile profile = import_profile(plain_heading + with("1.00") + with("20.00") + "shift(int *)\n" +
                                         with("3.00") + "| dram__bytes_read.sum | Mbyte | 400.00 |\n");
  std::vector<std::pair<std::string, double>> found;
  found.reserve(profile.observations.size());
  for (size_t i = 0; i < profile.observations.size(); ++i) {
    found.emplace_back(profile.shapes.at(profile.observations[i].shape - 1).name, mean_of(profile, dram_read, i));
  }
  using testing::Pair;
  EXPECT_THAT(found, testing::ElementsAre(Pair("copy(float *)", 1e6), Pair("unnamed kernel", 20e6),
                                          Pair("shift(int *)", 3e6), Pair("unnamed kernel", 400e6)));
}

TEST(NcuText, AFailedLaunchHasNoFigures) {
  const Profile profile = import_profile(
      "==ERROR== LaunchFailed\n  copy(float *) (0, 0, 0)x(0, 0, 0), Context 1, Stream 7, Device 0, CC 8.6\n"
      "  Duration nsecond (!) nan\n  dram__bytes_read.sum byte 0\n");
  EXPECT_EQ(profile.shapes.at(0).name, "copy(float *)");
  EXPECT_TRUE(profile.measurements.at(0).counters.empty());
  EXPECT_THAT(profile.notices, testing::Contains(testing::Field(&Notice::text, HasSubstr("LaunchFailed"))));
}

TEST(NcuText, APercentageGivesNoBytes) {
  const Profile profile = import_profile(plain_heading + std::string("Memory Throughput % 80.00\nDuration us 4.00\n"));
  EXPECT_EQ(profile.measurements.at(0).counters.size(), 1U);
}

TEST(NcuText, RefusesWhatWouldGiveAWrongFigure) {
  const std::string heading = plain_heading;
  EXPECT_THAT(refusal_of(heading + "dram__bytes_read.sum byte 4,194,3\n04\n"), HasSubstr("line 2"));
  EXPECT_THAT(refusal_of(heading + "dram__bytes_read.sum byte 41943\n04\n"), HasSubstr("wrapped"));
  EXPECT_THAT(refusal_of(heading + "dram__bytes_read.sum Mbyte many\n"), HasSubstr("not a number"));
  EXPECT_THAT(refusal_of(heading + "dram__bytes_read.sum 4.19\n"), HasSubstr("unit"));
  EXPECT_THAT(refusal_of("main()\nDuration 12 ms\nBlock Size 64\n"), HasSubstr("found no table"));
  EXPECT_THAT(refusal_of("==ERROR== Unknown chip\n"), HasSubstr("Unknown chip"));
}

TEST(NcuTotals, LaunchesAreToldApartByTheirTotal) {
  const Profile profile = import_profile(
      "ID,Kernel Name,Metric Name,Metric Unit,Metric Value\n0,k,dram__bytes.sum,byte,1000000\n"
      "1,k,dram__sectors.sum,sector,2000000\n2,k,dram__bytes.sum,byte,1002000\n"
      "3,k,dram__bytes_read.sum,byte,8000000\n3,k,dram__bytes_write.sum,byte,0\n");
  ASSERT_EQ(profile.measurements.size(), 3U);
  EXPECT_EQ(mean_of(profile, dram_total, 0), 1001000);
  EXPECT_EQ(mean_of(profile, dram_total, 1), 2000000 * 32);
  EXPECT_THAT(profile.notices, testing::Not(has_notice("import-rounded")));
}

void expect_exported_launches(const Profile& profile) {
  ASSERT_EQ(profile.shapes.size(), 2U);
  EXPECT_EQ(profile.shapes[0].name, "triad(const float *, float *)");
  EXPECT_EQ(profile.shapes[0].grid, (Dim3{4096, 2, 1}));
  EXPECT_EQ(profile.shapes[1].block, (Dim3{64, 1, 1}));
  EXPECT_EQ(mean_of(profile, dram_read, 0), 524288 * 32);
  EXPECT_EQ(mean_of(profile, dram_write, 1), 131072 * 32);
  EXPECT_EQ(profile.tallies[1].total_ns, 4500);
  EXPECT_EQ(profile.devices.at(0).l2_bytes, 40 << 20);
}

TEST(NcuExport, ReadsAColumnOrARowForEachLaunch) {
  const std::string columns = fixture("synthetic-ncu-columns.csv");
  expect_exported_launches(import_profile(columns));
  expect_exported_launches(import_profile(replaced("\n" + columns, "\n", "\n,")));
  expect_exported_launches(import_profile(
      "ID;Demangled Name;Device Name;Grid Size;Block Size [block];Duration [us];dram__sectors_read.sum [sector];"
      "dram__sectors_write.sum [sector]\n0;triad(const float *, float *);NVIDIA A100;4096, 2, 1;256, 1, 1;25;524288;0\n"
      "1;fill(float *);NVIDIA A100;128, 1, 1;64, 1, 1;4,50;64;131072\n"));
}

TEST(NcuExport, ReadsTablesInTurnAndUnitsInAColumn) {
  const Profile profile = import_profile(
      "ID,0\nFunction Name,a\ndram__bytes_read.sum [Kbyte],1.50\nID,,1\nKernel "
      "Name,,b\ndram__bytes_read.sum,byte,64\n");
  EXPECT_EQ(profile.shapes.at(1).name, "b");
  EXPECT_EQ(mean_of(profile, dram_read, 0), 1500);
  EXPECT_EQ(mean_of(profile, dram_read, 1), 64);
}

TEST(NcuExport, RefusesARowWithOtherCellsThanLaunches) {
  const std::string clean = fixture("synthetic-ncu-columns.csv");
  EXPECT_THAT(refusal_of(replaced(clean, "262144,131072", "262144")), HasSubstr("line 13"));
  EXPECT_THAT(refusal_of(replaced(clean, "262144,131072", "262,144,131,072")), HasSubstr("5 cells"));
  EXPECT_THAT(refusal_of("ID" + std::string(1'000'001, ',') + "0\n"), HasSubstr("too wide"));
}

}  // namespace
}  // namespace dramlens::report
