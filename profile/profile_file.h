// A Profile as a SQLite file.
#pragma once

#include <filesystem>
#include <memory>
#include <stdexcept>

#include "profile/profile.h"

namespace dramlens {

constexpr int profile_format = 2;
constexpr const char* profile_extension = ".dramlens";

// The message names the file and the cause.
struct ProfileError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class Database;
class TableSums;

class ProfileWriter {
 public:
  // The file must not hold a profile yet.
  explicit ProfileWriter(const std::filesystem::path& file);
  ~ProfileWriter();
  ProfileWriter(const ProfileWriter&) = delete;
  ProfileWriter& operator=(const ProfileWriter&) = delete;

  // Stores `changes` in one transaction. Launches are appended, buckets (if there are any) replace all earlier ones,
  // and every other row replaces the row with its key. After a failure the file is as before, and takes no more.
  void commit(const Profile& changes);

 private:
  std::filesystem::path m_file;
  std::unique_ptr<Database> m_database;
  std::unique_ptr<TableSums> m_sums;
};

// Never changes the file. Tables that cannot be read are left out, with a notice; in the result, the row with id N is
// at index N - 1.
Profile read_profile(const std::filesystem::path& file);

// Only the process record: cheap enough to call on every file of a large job.
Process read_process(const std::filesystem::path& file);

}  // namespace dramlens
