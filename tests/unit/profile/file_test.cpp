#include <sys/resource.h>

#include <csignal>
#include <random>
#include <set>
#include <tuple>

#include "profile/demangle.h"
#include "profile/legacy_metrics.h"
#include "profile/rank_list.h"
#include "tests/unit/fuzz_rounds.h"
#include "tests/unit/profile/full_profile.h"

// A new field stops this from compiling until it is compared too.
#define COMPARE_BY_FIELDS(Type, ...)                              \
  static bool operator==(const Type& first, const Type& second) { \
    const auto fields = [](const Type& row) {                     \
      const auto& [__VA_ARGS__] = row;                            \
      return std::tie(__VA_ARGS__);                               \
    };                                                            \
    return fields(first) == fields(second);                       \
  }

namespace dramlens {

COMPARE_BY_FIELDS(Process, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r)
COMPARE_BY_FIELDS(Device, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u)
COMPARE_BY_FIELDS(Shape, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v)
COMPARE_BY_FIELDS(NvtxPath, a, b, c)
COMPARE_BY_FIELDS(Tally, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o)
COMPARE_BY_FIELDS(Launch, a, b, c, d, e, f, g, h)
COMPARE_BY_FIELDS(Bucket, a, b, c, d, e, f, g, h, i)
COMPARE_BY_FIELDS(Observation, a, b, c, d, e, f)
COMPARE_BY_FIELDS(Window, a, b, c, d, e, f, g, h, i, j, k)
COMPARE_BY_FIELDS(Series, a, b, c, d, e)
COMPARE_BY_FIELDS(Measurement, a, b, c, d)
COMPARE_BY_FIELDS(Notice, a, b)
COMPARE_BY_FIELDS(CodeFile, a, b, c)
COMPARE_BY_FIELDS(Scope, a, b, c, d, e, f)
COMPARE_BY_FIELDS(AllocationSpan, a, b, c, d, e, f, g, h, i)
COMPARE_BY_FIELDS(ModuleName, a, b, c)
COMPARE_BY_FIELDS(Access, a, b, c, d, e, f, g)
COMPARE_BY_FIELDS(PatchedLaunch, a, b, c, d, e, f, g, h, i, j)
COMPARE_BY_FIELDS(PatchedCall, a, b, c)
COMPARE_BY_FIELDS(Footprint, a, b, c, d, e, f)
COMPARE_BY_FIELDS(Instruction, a, b, c, d, e, f, g, h, i, j, k)
COMPARE_BY_FIELDS(LineTable, a, b)
COMPARE_BY_FIELDS(Profile, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u)

namespace {

namespace fs = std::filesystem;

TEST_F(ProfileFile, EveryFieldComesBack) {
  write(full_profile());
  EXPECT_TRUE(read_profile(file) == full_profile());
  EXPECT_TRUE(read_process(file) == full_profile().process);
}

TEST_F(ProfileFile, WhatIsAbsentStaysAbsent) {
  write(Profile());
  EXPECT_TRUE(read_profile(file) == Profile());
}

TEST_F(ProfileFile, WhatAnOlderFormatLacksHasItsDefault) {
  write(full_profile());
  edit(
      "PRAGMA user_version = 1; DROP TABLE code_file; DROP TABLE scope; DROP TABLE allocation; DROP TABLE checksum;"
      "ALTER TABLE shape DROP scope; ALTER TABLE shape DROP namesake; ALTER TABLE shape DROP compiled_for;"
      "ALTER TABLE nvtx_path DROP fresh_from;"
      "ALTER TABLE memory_window DROP scope; ALTER TABLE launch DROP sequence;"
      "ALTER TABLE tally RENAME TO newer; "
      "CREATE TABLE tally AS SELECT shape, nvtx, launches, untimed, total_ns, min_ns, max_ns FROM newer");
  Profile expected = full_profile();
  expected.code_files.clear();
  expected.scopes.clear();
  expected.allocations.clear();
  expected.module_names.clear();
  expected.accesses.clear();
  expected.patched_launches.clear();
  expected.patched_calls.clear();
  expected.footprints.clear();
  expected.instructions.clear();
  expected.line_tables.clear();
  expected.tallies[1] = {2, 1, 30, 3, 310'000, 3200, 33'000};
  expected.launches[0].scope = 0;
  expected.launches[0].is_in_range = false;
  expected.shapes[1].namesake = 0;
  expected.shapes[1].compiled_for.clear();
  expected.nvtx_paths[0].fresh_from.reset();
  expected.shapes[1].scope = expected.windows[0].scope = expected.launches[0].sequence = 0;
  EXPECT_TRUE(read_profile(file) == expected);
}

// These files are as the releases wrote them, and are never recorded again.
TEST_F(ProfileFile, EveryReleasedRecordingOpensWhole) {
  std::set<std::string> formats;
  for (const fs::path& recording : fs::recursive_directory_iterator(DRAMLENS_SOURCE_DIR "/tests/recordings")) {
    if (recording.extension() != profile_extension) continue;
    SCOPED_TRACE(file = recording);
    const Profile profile = read_profile(file);
    const auto rows = [this](const std::string& table) {
      return std::stoul(query("SELECT count(*) FROM " + table).at(0));
    };
    size_t series = 0;
    for (const Measurement& measurement : profile.measurements) series += measurement.counters.size();
    EXPECT_TRUE(profile.process.complete);
    EXPECT_EQ(std::tuple(profile.shapes.size(), profile.launches.size(), profile.windows.size(), profile.notices.size(),
                         series),
              std::tuple(rows("shape"), rows("launch"), rows("memory_window"), rows("notice"), rows("series")));
    formats.insert(query("PRAGMA user_version").at(0));
  }
  EXPECT_TRUE(formats.contains("1"));
}

TEST_F(ProfileFile, NoFlippedBitChangesAProfileUnnoticed) {
  write(full_profile());
  const std::string original = bytes_in(file);
  unsigned noticed = 0;
  std::mt19937 random(1);
  for (unsigned round = 0; round < fuzz_rounds(600);) {
    std::string bytes = original;
    const size_t at = random() % bytes.size();
    if (bytes[at] == 0) continue;  // most of the file is unused space
    ++round;
    bytes[at] = static_cast<char>(bytes[at] ^ (1U << (random() % 8)));
    write_bytes(bytes);
    try {
      const Profile profile = read_profile(file);
      const bool is_told = !profile.notices.empty() && profile.notices.back().id == "damaged-profile";
      noticed += is_told ? 1 : 0;
      EXPECT_TRUE(is_told || profile == full_profile()) << "byte " << at;
    } catch (const ProfileError&) {
      ++noticed;
    }
  }
  EXPECT_GT(noticed, 0U);
}

TEST_F(ProfileFile, HostileTextStaysText) {
  using namespace std::string_literals;
  const std::string text = "'); DROP TABLE shape; --\" ?1 {} %s \x1b[2J \xff\xfe \0 after a zero\r\n"s;
  Profile profile = full_profile();
  profile.process.command = profile.shapes[1].name = profile.nvtx_paths[0].path = profile.windows[0].name = text;
  profile.notices = {{text, text}};
  profile.measurements[0].counters[text].add(1);
  profile.shapes[0].name = "0123";
  file = folder / "file:a b?mode=memory#'.dramlens";
  write(profile);
  EXPECT_TRUE(read_profile(file) == profile);
}

TEST_F(ProfileFile, ALineBreakDoesNotSplitAnItemOfAList) {
  Profile profile = full_profile();
  profile.devices[0].other_processes = {"7 two\nlines"};
  write(profile);
  EXPECT_EQ(read_profile(file).devices.at(0).other_processes, std::vector<std::string>{"7 two lines"});
}

TEST_F(ProfileFile, ACommitAppendsLaunchesAndReplacesTheRest) {
  Profile expected = full_profile();
  ProfileWriter writer(file);
  writer.commit(expected);

  expected.process.duration_ns += 1;
  expected.tallies[1].launches += 1;
  expected.measurements[1] = measurement_of(2, Role::cold, 0, 5);
  expected.launches.push_back({2, 0, 1, 2, 3});
  writer.commit({.process = expected.process,
                 .tallies = {expected.tallies[1]},
                 .launches = {expected.launches.back()},
                 .measurements = {expected.measurements[1]}});
  EXPECT_TRUE(read_profile(file) == expected);

  expected.buckets = {{1, 0, 4'000'000}};
  writer.commit({.process = expected.process, .buckets = expected.buckets});
  EXPECT_TRUE(read_profile(file) == expected);
}

TEST_F(ProfileFile, SeriesComeBackInOrderWhereverTheyLie) {
  write(full_profile());
  Database(file, Database::Access::read_write)
      .execute(
          "CREATE TEMP TABLE mixed AS SELECT * FROM series ORDER BY counter DESC, observation DESC, role DESC;"
          "DELETE FROM series; INSERT INTO series SELECT * FROM mixed");
  EXPECT_TRUE(read_profile(file) == full_profile());
}

TEST_F(ProfileFile, AWriterKilledInMidCommitLeavesTheCommitBefore) {
  write(full_profile());
  const std::string committed = bytes_in(file);
  const auto die_in_a_transaction = [this] {
    Database database(file, Database::Access::read_write);
    // A small cache makes SQLite change the file before the commit.
    database.execute(
        "PRAGMA synchronous = OFF; PRAGMA cache_size = 1; BEGIN; DELETE FROM tally; DELETE FROM series;"
        "INSERT INTO notice VALUES ('large', zeroblob(1000000))");
    raise(SIGKILL);
  };
  EXPECT_EXIT(die_in_a_transaction(), testing::KilledBySignal(SIGKILL), "");
  const std::string torn = bytes_in(file);
  ASSERT_TRUE(torn != committed);
  EXPECT_TRUE(read_profile(file) == full_profile());
  EXPECT_TRUE(bytes_in(file) == torn) << "reading changed the file";
}

TEST_F(ProfileFile, ACommitThatDoesNotFitLeavesTheOneBefore) {
  const auto fill_the_disk = [this] {
    ProfileWriter writer(file);
    writer.commit(full_profile());
    const rlimit limit{2 * fs::file_size(file), 2 * fs::file_size(file)};
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &limit);
    try {
      writer.commit({.notices = {{"large", std::string(1'000'000, 'x')}}});
    } catch (const ProfileError& error) {
      std::fputs(error.what(), stderr);
      _exit(0);
    }
  };
  EXPECT_EXIT(fill_the_disk(), testing::ExitedWithCode(0), "cannot write .*synthetic.dramlens");
  EXPECT_TRUE(read_profile(file) == full_profile());
}

TEST_F(ProfileFile, AnEarlierProfileIsNeverOverwritten) {
  write(full_profile());
  EXPECT_THROW(ProfileWriter{file}, ProfileError);
  EXPECT_TRUE(read_profile(file) == full_profile());
}

TEST_F(ProfileFile, TheManualDescribesEveryColumn) {
  const std::string manual = bytes_in(DRAMLENS_SOURCE_DIR "/docs/profile-format.md");
  write(Profile());
  ASSERT_FALSE(tables().empty());
  for (const std::string& table : tables()) {
    const size_t start = manual.find("### `" + table + "`");
    ASSERT_NE(start, std::string::npos) << table;
    const std::string section = manual.substr(start, manual.find("\n#", start) - start);
    for (const std::string& column : columns(table)) {
      EXPECT_NE(section.find('`' + column + '`'), std::string::npos) << table << "." << column;
    }
  }
}

TEST(Series, KeepsItsFirstSamplesAndTheStatisticsOfAll) {
  Series series;
  for (int value = 100; value > 0; --value) series.add(value, 3);
  EXPECT_EQ(std::tuple(series.count, series.sum, series.min, series.max), std::tuple(300U, 3 * 5050, 1, 100));
  ASSERT_EQ(series.samples.size(), Series::max_samples);
  EXPECT_EQ(series.samples.front(), 100);
}

TEST(RankList, IsSortedMergedAndPrintedShort) {
  EXPECT_EQ(parse_rank_list("7, 2-4,3-5,0"), (std::vector{0, 2, 3, 4, 5, 7}));
  EXPECT_EQ(format_rank_list({0, 2, 3, 4, 5, 7}), "0,2-5,7");
  for (const char* bad : {"", "1,", "-1", "3-2", "1-2-3", "a", "0-99999999999"}) {
    EXPECT_FALSE(parse_rank_list(bad)) << bad;
  }
}

TEST(Names, TheFunctionsNameHasNoScopeTypesOrArguments) {
  EXPECT_EQ(demangle("_ZN2ns3addILi4EEEvPf"), "void ns::add<4>(float*)");
  EXPECT_EQ(demangle("_Zbroken"), "_Zbroken");
  EXPECT_EQ(demangle("f"), "f");  // not "float"
  EXPECT_EQ(function_name("std::enable_if<(1>0), void>::type ns::add<pair<int, int> >(void (*)(int))"), "add");
  EXPECT_EQ(function_name("))"), "))");
}

TEST(LegacyMetrics, AFusedMultiplyAddIsTwoFlops) {
  const auto executed = [](const std::string& metric) { return metric.find("ffma") != std::string::npos ? 100.0 : 1; };
  EXPECT_EQ(legacy_value("flop_count_sp", executed), 202);
  EXPECT_FALSE(legacy_value("flop_count_sp", [](const std::string&) { return std::nullopt; }));
  EXPECT_FALSE(legacy_value("no_such_metric", executed));
}

}  // namespace
}  // namespace dramlens
