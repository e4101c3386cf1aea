// Who takes part in a run, kept in files, so that the last one to leave can write the report.
#pragma once

#include <filesystem>
#include <string>
#include <utility>

namespace dramlens::config {

// Needs no file locks, only that mkdir and symlink fail when the name exists, which holds on NFS and Lustre too.
// Methods throw std::filesystem::filesystem_error.
class RunMembers {
 public:
  explicit RunMembers(std::filesystem::path folder) : m_folder(std::move(folder)) {}

  // Takes the rank's seat. False if it is held by another `origin`, which means by an earlier run.
  bool take_seat(int rank, const std::string& origin) const;

  bool seat_is_anothers(int rank, const std::string& origin) const;

  // Exists from enter() to leave().
  std::filesystem::path own_entry() const;

  void enter() const;
  void leave() const;

  // Whether all who entered have left or died. While fewer than `expected_seats` are taken, waits a moment for more.
  bool is_deserted(size_t expected_seats) const;

  // True for only one of those who ask with the same number of profiles.
  bool take_report_duty(size_t profile_count) const;
  bool is_report_duty_taken(size_t profile_count) const;

 private:
  std::filesystem::path report_duty(size_t profile_count) const;
  std::filesystem::path seat_of(int rank) const;
  bool anyone_is_present() const;

  std::filesystem::path m_folder;
};

}  // namespace dramlens::config
