#include "config/output/run_members.h"

#include <algorithm>
#include <chrono>
#include <iterator>
#include <thread>

#include "config/job/process_tree.h"

namespace dramlens::config {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

// A rank may never come: it uses no GPU, or writes to another host's disk.
constexpr auto wait_for_latecomers = 2s;

size_t count_entries(const fs::path& folder) {
  std::error_code missing;
  return std::distance(fs::directory_iterator(folder, missing), fs::directory_iterator());
}

}  // namespace

fs::path RunMembers::seat_of(int rank) const {
  return m_folder / "seats" / std::to_string(rank);
}

bool RunMembers::seat_is_anothers(int rank, const std::string& origin) const {
  std::error_code vacant;
  const fs::path holder = fs::read_symlink(seat_of(rank), vacant);
  return !vacant && holder != origin;
}

bool RunMembers::take_seat(int rank, const std::string& origin) const {
  const fs::path seat = seat_of(rank);
  fs::create_directories(seat.parent_path());
  // A link is made together with its contents, so nobody sees a seat without its holder.
  std::error_code error;
  fs::create_symlink(origin, seat, error);
  if (error == std::errc::file_exists) return fs::read_symlink(seat) == origin;
  // Where there are no links (SMB, FAT), seats are still counted.
  if (error) fs::create_directory(seat);
  return true;
}

fs::path RunMembers::own_entry() const {
  return m_folder / "present" / process_address();
}

void RunMembers::enter() const {
  fs::create_directories(own_entry());
}

void RunMembers::leave() const {
  fs::remove(own_entry());
}

bool RunMembers::anyone_is_present() const {
  return std::any_of(fs::directory_iterator(m_folder / "present"), fs::directory_iterator(),
                     [](const fs::directory_entry& entry) { return !has_ended(entry.path().filename()); });
}

bool RunMembers::is_deserted(size_t expected_seats) const {
  const auto deadline = std::chrono::steady_clock::now() + wait_for_latecomers;
  for (;;) {
    const bool all_came = count_entries(m_folder / "seats") >= expected_seats;
    if (anyone_is_present()) return false;
    if (all_came || std::chrono::steady_clock::now() >= deadline) return true;
    std::this_thread::sleep_for(50ms);
  }
}

fs::path RunMembers::report_duty(size_t profile_count) const {
  return m_folder / ("reported-" + std::to_string(profile_count));
}

bool RunMembers::take_report_duty(size_t profile_count) const {
  return fs::create_directory(report_duty(profile_count));
}

bool RunMembers::is_report_duty_taken(size_t profile_count) const {
  std::error_code ignored;
  return fs::exists(report_duty(profile_count), ignored);
}

}  // namespace dramlens::config
