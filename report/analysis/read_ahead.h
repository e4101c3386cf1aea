// Reads a job's next profiles on other threads while the caller analyses one.
#pragma once

#include <deque>
#include <filesystem>
#include <future>
#include <span>

#include "profile/profile.h"

namespace dramlens::report {

class ReadAhead {
 public:
  explicit ReadAhead(std::span<const std::filesystem::path> files) : m_unread(files) {}

  // In the order of the files. Throws as read_profile does, and then goes on with the next.
  Profile next();

 private:
  std::span<const std::filesystem::path> m_unread;
  std::deque<std::future<Profile>> m_reading;
};

}  // namespace dramlens::report
