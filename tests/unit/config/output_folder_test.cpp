#include "config/output/output_folder.h"

#include <gmock/gmock.h>

#include <fstream>

#include "config/job/process_tree.h"
#include "profile/profile_file.h"
#include "tests/unit/config/scoped_environment.h"

namespace dramlens::config {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::IsEmpty;

class OutputFolder : public testing::Test {
 protected:
  void TearDown() override { fs::remove_all(m_folder); }

  const fs::path& folder() const { return m_folder; }

  fs::path record(const Process& process) const {
    fs::path file = claim_profile_path(m_folder, process);
    ProfileWriter(file).commit({.process = process});
    return file;
  }

 private:
  fs::path m_folder = fs::temp_directory_path() / ("dramlens-test-" + process_address());
  ScopedEnvironment m_environment{};
};

TEST_F(OutputFolder, TheLatestRunIsTheOneThatStartedLast) {
  const fs::path latest = record({.run_id = "m", .start_unix_ns = 30});
  const fs::path earlier = record({.run_id = "z", .start_unix_ns = 20});
  record({.run_id = "a", .start_unix_ns = 10});
  EXPECT_THAT(find_profiles(folder()), ElementsAre(latest));
  EXPECT_THAT(find_profiles(earlier.parent_path()), ElementsAre(earlier));
  EXPECT_THAT(find_profiles(earlier), ElementsAre(earlier));
  EXPECT_EQ(report_folder(earlier), folder());
}

TEST_F(OutputFolder, ADamagedLatestRunIsNotPassedOver) {
  record({.run_id = "sound", .start_unix_ns = 10});
  const fs::path damaged = claim_profile_path(folder(), {.run_id = "damaged"});
  std::ofstream(damaged) << "not a database";
  EXPECT_THAT(find_profiles(folder()), ElementsAre(damaged));
}

TEST_F(OutputFolder, NoProfileIsAnError) {
  EXPECT_THROW(find_profiles(folder()), OutputError);
  fs::create_directories(folder() / "empty");
  EXPECT_THROW(find_profiles(folder()), OutputError);
}

TEST_F(OutputFolder, APidThatReturnsGetsANewFile) {
  const fs::path first = record({.run_id = "run"});
  EXPECT_THAT(find_profiles(folder()), ElementsAre(first));
  EXPECT_NE(record({.run_id = "run"}), first);
}

TEST_F(OutputFolder, ARankOnAnotherHostIsLeftTheReport) {
  const Process process{.run_id = "run", .rank = 0, .world_size = 1};
  const fs::path file = record(process);
  const fs::path other = file.parent_path() / ".processes" / "present" / "another-host.1";
  fs::create_directories(other);
  EXPECT_THAT(profiles_to_report(file, process), IsEmpty());
  fs::remove(other);
  EXPECT_THAT(profiles_to_report(file, process), ElementsAre(file));
  EXPECT_THAT(profiles_to_report(file, process), IsEmpty()) << "the report is written once";
}

TEST_F(OutputFolder, ARankThatNeverComesDoesNotPreventTheReport) {
  const Process process{.run_id = "run", .rank = 1, .world_size = 2};
  const fs::path file = record(process);
  EXPECT_THAT(profiles_to_report(file, process), ElementsAre(file));
}

TEST_F(OutputFolder, ARecurringJobDoesNotFillAnOldRunsEmptySeats) {
  const auto join = [this](int rank, const char* origin) {
    return join_job_folder(folder() / "job", ".members", {.rank = rank, .key_may_recur = true}, origin).filename();
  };
  EXPECT_EQ(join(0, "first"), "job");
  EXPECT_EQ(join(0, "first"), "job");
  EXPECT_EQ(join(0, "second"), "job-2");
  EXPECT_EQ(join(1, "second"), "job-2");
}

TEST_F(OutputFolder, ARanksNextRunIsNeverPresentInItsLast) {
  const fs::path present = join_job_folder(folder() / "job", ".members", {.rank = 0}, "first") / ".members" / "present";
  const fs::file_time_type untouched = fs::last_write_time(present) - std::chrono::hours(1);
  fs::last_write_time(present, untouched);
  EXPECT_EQ(join_job_folder(folder() / "job", ".members", {.rank = 0}, "second").filename(), "job-2");
  EXPECT_TRUE(fs::last_write_time(present) == untouched);
}

}  // namespace
}  // namespace dramlens::config
