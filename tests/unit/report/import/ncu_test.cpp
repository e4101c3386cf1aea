// The ncu-*.csv files are recordings; the tables written here are synthetic.
#include <fmt/format.h>

#include "profile/counters.h"
#include "tests/unit/report/import/import_support.h"

namespace dramlens::report {
namespace {

using testing::HasSubstr;

constexpr double array_bytes = 1048576 * 4;

std::string details(const std::vector<std::array<const char*, 3>>& metrics) {
  std::string text = "ID;Kernel Name;Metric Name;Metric Unit;Metric Value\n";
  for (const auto& [name, unit, value] : metrics) text += fmt::format("0;copy;{};{};{}\n", name, unit, value);
  return text;
}

std::string utf16(const std::string& ascii, bool big_endian) {
  std::string wide;
  for (const char letter : ascii) wide += big_endian ? std::string{'\0', letter} : std::string{letter, '\0'};
  return wide;
}

void expect_recorded_vec_add(const Profile& profile) {
  ASSERT_EQ(profile.shapes.size(), 1U);
  EXPECT_EQ(profile.shapes[0].name, "vecAdd(const float *, const float *, float *, int)");
  EXPECT_EQ(profile.shapes[0].grid, (Dim3{1024, 1, 1}));
  EXPECT_EQ(profile.tallies.at(0).launches, 1U);
  EXPECT_EQ(profile.measurements.at(0).role, Role::cold);
  EXPECT_EQ(mean_of(profile, dram_read), 8391424);
  EXPECT_EQ(mean_of(profile, dram_write), 0);
  EXPECT_EQ(mean_of(profile, std::string(counter::l2_writes.name)), array_bytes / 32);
  EXPECT_EQ(profile.devices.at(0).compute_major, 9);
}

TEST(NcuImport, ReadsTheDetailsPage) {
  const Profile profile = import_profile(fixture("ncu-details.csv"));
  expect_recorded_vec_add(profile);
  EXPECT_EQ(profile.process.source, "ncu");
  EXPECT_EQ(profile.process.pid, 1077);
  EXPECT_EQ(profile.tallies[0].total_ns, 6976);
  EXPECT_EQ(profile.devices[0].l2_bytes, 0) << "the page does not name the GPU";
  EXPECT_THAT(profile.notices, testing::IsEmpty());
}

TEST(NcuImport, ReadsTheRawPageWithItsDeviceAndEquivalents) {
  const Profile profile = import_profile(fixture("ncu-raw.csv"));
  expect_recorded_vec_add(profile);
  EXPECT_EQ(mean_of(profile, std::string(counter::loaded.name)), 2 * array_bytes);
  EXPECT_EQ(mean_of(profile, std::string(counter::stored.name)), array_bytes);
  EXPECT_EQ(mean_of(profile, std::string(counter::l2_atomics.name)), 0);
  EXPECT_EQ(profile.shapes[0].registers, 16U);
  EXPECT_EQ(profile.devices[0].name, "NVIDIA H100 80GB HBM3");
  EXPECT_EQ(profile.devices[0].l2_bytes, 50 << 20);
  EXPECT_TRUE(profile.devices[0].ecc);
  EXPECT_FALSE(profile.measurements[0].counters.contains("device__attribute_chip"));
}

TEST(NcuImport, GivesTheSameResultHoweverTheFileWasSaved) {
  for (const char* name : {"ncu-details.csv", "ncu-raw.csv"}) {
    const std::string clean = fixture(name);
    const std::string crlf = replaced(clean, "\n", "\r\n");
    const std::vector<std::pair<const char*, std::string>> forms{
        {"CRLF", crlf},
        {"CR", replaced(clean, "\n", "\r")},
        {"BOM", "\xef\xbb\xbf" + clean.substr(clean.find("\"ID\""))},
        {"UTF-16LE", "\xff\xfe" + utf16(crlf, false)},
        {"UTF-16BE without a mark", utf16(clean, true)},
        {"semicolons", replaced(clean, "\",\"", "\";\"")},
        {"tabs", replaced(clean, "\",\"", "\"\t\"")},
        {"srun labels", replaced("\n" + clean, "\n", "\n 3: ")},
        {"mpirun tags", replaced("\n" + clean, "\n", "\n[1,0]<stdout>:")},
        {"colours", replaced(clean, "\n", "\x1b[0m\n\x1b[1;32m")},
        {"output around", "6\" of \"rain, caf\xe9\n" + clean + "step,loss\n1,0.5\n\"done\n2,3,4,5,6,7\n"},
    };
    for (const auto& [form, text] : forms) {
      SCOPED_TRACE(fmt::format("{} with {}", name, form));
      expect_recorded_vec_add(import_profile(text));
    }
  }
}

TEST(NcuImport, ReadsSeparatorsBeyondAsciiInEachEncoding) {
  const std::string clean = details({{dram_read, "byte", "8#391#424"}});
  const auto wide = [&](bool big_endian, const std::string& separator) {
    return replaced(utf16(clean, big_endian), utf16("#", big_endian), separator);
  };
  const std::vector<std::pair<const char*, std::string>> forms{
      {"UTF-8 with a mark", "\xef\xbb\xbf" + replaced(clean, "#", "\u00a0")},
      {"UTF-8 after a program's Shift JIS", "\x81\x40\x8d\x90\n" + replaced(clean, "#", "\u202f")},
      {"Windows-1252 spaces", replaced(clean, "#", "\xa0")},
      {"Windows-1252 apostrophes", replaced(clean, "#", "\x92")},
      {"UTF-16LE", "\xff\xfe" + wide(false, "\x2f\x20")},
      {"UTF-16BE", "\xfe\xff" + wide(true, "\x20\x19")},
      {"UTF-32LE", std::string("\xff\xfe\0\0", 4) + utf16(utf16(replaced(clean, "#", "\xa0"), false), false)},
  };
  for (const auto& [form, text] : forms) EXPECT_EQ(mean_of(import_profile(text), dram_read), 8391424) << form;
}

TEST(NcuImport, TextThatCannotBeDecodedIsToBeSavedAsUtf8) {
  const std::string lone_surrogate("\xff\xfe\x00\xd8\x41\x00", 6);
  EXPECT_THAT([&] { import_profile(lone_surrogate); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("Save it as UTF-8")));
}

TEST(NcuImport, ReadsEachLocalesNumbers) {
  for (const char* value : {"8391424", "8,391,424", "8.391.424", "8 391 424", "8\u202f391\u202f424", "8'391'424",
                            "83,91,424", "8.391.424,00", "8.391424E+06", "8,391424E+06", "8391424 (4195712)"}) {
    EXPECT_EQ(mean_of(import_profile(details({{dram_read, "byte", value}})), dram_read), 8391424) << value;
  }
  EXPECT_EQ(mean_of(import_profile(details({{dram_read, "byte", "6.976"}})), dram_read), 6976);
}

TEST(NcuImport, ScalesUnitsAndSaysThatTheyAreRounded) {
  const Profile profile = import_profile(details({{dram_read, "Mbyte", "8,39"}, {"Duration", "usecond", "6,98"}}));
  EXPECT_DOUBLE_EQ(mean_of(profile, dram_read), 8.39e6);
  EXPECT_EQ(profile.tallies[0].total_ns, 6980);
  EXPECT_THAT(profile.notices, has_notice("import-rounded"));
}

TEST(NcuImport, PrefersExactSectorsToRoundedBytes) {
  const Profile profile =
      import_profile(details({{dram_read, "Gbyte", "0.01"}, {"dram__sectors_read.sum", "sector", "262,232"}}));
  EXPECT_EQ(mean_of(profile, dram_read), 262232 * 32);
  EXPECT_THAT(profile.notices, testing::Not(has_notice("import-rounded")));
}

TEST(NcuImport, DerivesBytesFromARateAndATime) {
  const Profile profile = import_profile(
      details({{"dram__bytes_read.sum.per_second", "Gbyte/second", "500"}, {"gpu__time_duration.sum", "ms", "2"}}));
  EXPECT_DOUBLE_EQ(mean_of(profile, dram_read), 1e9);
}

TEST(NcuImport, SettlesAnAmbiguousNumberByAnotherOrByTheOption) {
  const std::string ambiguous = details({{dram_read, "Kbyte", "1,234"}});
  EXPECT_THAT(refusal_of(ambiguous), testing::AllOf(HasSubstr("line 2"), HasSubstr("1,234"), HasSubstr("--decimal")));
  EXPECT_DOUBLE_EQ(mean_of(import_profile(ambiguous, {DecimalMark::point}), dram_read), 1234000);
  EXPECT_DOUBLE_EQ(mean_of(import_profile(ambiguous, {DecimalMark::comma}), dram_read), 1234);
  const std::string settled = details({{dram_read, "Kbyte", "1,234"}, {dram_write, "Kbyte", "0,5"}});
  EXPECT_DOUBLE_EQ(mean_of(import_profile(settled), dram_read), 1234);
}

TEST(NcuImport, RefusesMixedDecimalMarks) {
  EXPECT_THAT(refusal_of(details({{dram_read, "byte", "8,391,424"}, {dram_write, "byte", "262,14"}})),
              testing::AllOf(HasSubstr("line 3"), HasSubstr("on line 2")));
}

TEST(NcuImport, LeavesAnUnavailableCounterUnknown) {
  const Profile profile = import_profile(details({{dram_read, "byte", "64"}, {dram_write, "", "n/a"}}));
  EXPECT_FALSE(profile.measurements[0].counters.contains(dram_write));
  EXPECT_THAT(profile.notices, has_notice("import-incomplete"));
}

TEST(NcuImport, SplitsLaunchesOfOneShapeByTheirTraffic) {
  const Profile profile = import_profile(
      "ID,Kernel Name,Grid Size,dram__bytes_read.sum,gpu__time_duration.sum\n,,,byte,ns\n"
      "0,gemm,\"(132, 1, 1)\",1000000,10\n1,gemm,\"(132, 1, 1)\",64000000,500\n"
      "2,gemm,\"(132, 1, 1)\",1002000,20\n3,gemm,\"(8, 1, 1)\",1000000,7\n");
  ASSERT_EQ(profile.shapes.size(), 2U);
  ASSERT_EQ(profile.observations.size(), 3U);
  EXPECT_EQ(mean_of(profile, dram_read, 0), 1001000);
  EXPECT_EQ(mean_of(profile, dram_read, 1), 64000000);
  EXPECT_EQ(profile.observations[1].shape, 1U);
  const Tally& tally = profile.tallies[0];
  EXPECT_EQ(std::tuple(tally.launches, tally.total_ns, tally.min_ns, tally.max_ns), std::tuple(3U, 530, 10, 500));
}

TEST(NcuImport, KeepsTheLaunchesOfTwoProcessesApart) {
  const Profile profile = import_profile(
      "ID,Process ID,Kernel Name,Device,Metric Name,Metric Unit,Metric Value\n"
      "0,11,k,0,dram__bytes_read.sum,byte,64\n0,12,k,1,dram__bytes_read.sum,byte,128\n");
  ASSERT_EQ(profile.devices.size(), 2U);
  EXPECT_EQ(mean_of(profile, dram_read, 0), 64);
  EXPECT_EQ(mean_of(profile, dram_read, 1), 128);
}

TEST(NcuImport, SkipsTheAdviceOfRules) {
  const Profile profile = import_profile(
      "ID,Kernel Name,Metric Name,Metric Unit,Metric Value,Rule Name,Rule Description\n"
      "0,k,Grid Size,,\"1,024\",\n0,k,,,,SOLBottleneck,\"Low use.\nSee the guide.\"\n0,k,Duration,us,2.50\n");
  EXPECT_EQ(profile.shapes.at(0).grid, (Dim3{1024, 1, 1}));
  EXPECT_EQ(profile.tallies.at(0).total_ns, 2500);
}

TEST(NcuImport, TakesUnflushedCachesFromTheOptionOrTheWarning) {
  const std::string text = fixture("ncu-details.csv");
  EXPECT_EQ(import_profile(text, {.flushed = false}).measurements[0].role, Role::live);
  const std::string warned = "==WARNING== Note: Running with uncontrolled GPU caches.\n" + text;
  EXPECT_EQ(import_profile(warned).measurements[0].role, Role::live);
  const std::string saved_by_spreadsheet = "\"==WARNING== Note: Running with uncontrolled GPU caches.\",,\n" + text;
  EXPECT_EQ(import_profile(saved_by_spreadsheet).measurements[0].role, Role::live);
  EXPECT_EQ(import_profile(warned, {.flushed = true}).measurements[0].role, Role::cold);
}

TEST(NcuImport, NamesTheCauseOfEachRefusal) {
  const std::string raw = fixture("ncu-raw.csv");
  const std::vector<std::pair<std::string, const char*>> cases{
      {" \n", "empty"},
      {std::string("NVR\0\1\2", 6), "ncu --import"},
      {"\x1f\x8b\x08", "compressed"},
      {"  Section: Memory Workload Analysis\n", "line breaks"},
      {fixture("synthetic-nvbandwidth.json"), "dramlens doctor FILE"},
      {fixture("synthetic-nvbandwidth.txt"), "dramlens doctor FILE"},
      {fixture("synthetic-topology.txt"), "dramlens doctor FILE"},
      {fixture("p2p-iommu-on.txt"), "dramlens doctor FILE"},
      {"==ERROR== ERR_NVGPUCTRPERM - no permission\n", "permission"},
      {"==PROF== Connected to process 7\n", "stdout"},
      {details({}), "no rows"},
      {details({{dram_read, "byte", "-64"}}), "not a number"},
      {details({{dram_read, "byte", "#VALUE!"}}), "not a number"},
      {details({{dram_read, "furlong", "64"}}), "furlong"},
      {raw.substr(0, raw.size() - 2), "line 10: this row ends inside quotes"},
      {raw.substr(0, raw.rfind(",\"")), "682 cells and the header has 683"},
      {"ID,Kernel Name,Metric Name,Metric Unit,Metric Value\n0,k,dram__bytes_read.sum,byte,8,391,424\n", "7 cells"},
      {raw + fixture("synthetic-nvprof-p100-large.csv"), "both ncu and nvprof"},
  };
  for (const auto& [text, cause] : cases) EXPECT_THAT(refusal_of(text), HasSubstr(cause));
}

}  // namespace
}  // namespace dramlens::report
