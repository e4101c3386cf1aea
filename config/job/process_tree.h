// This process and its ancestors, as /proc shows them.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace dramlens::config {

struct ProcessEntry {
  pid_t pid = 0;
  pid_t parent = 0;
  pid_t group = 0;
  pid_t session = 0;
  uint64_t start_ticks = 0;  // since boot
  bool ended = false;        // but not yet waited for
  std::string name;

  std::vector<std::string> arguments() const;

  // The value that the process started with; empty if it had none or belongs to another user.
  std::string initial_value(const std::string& variable) const;

  bool has_loaded(const std::string& library) const;

  // Unlike the pid, never used again on any machine: "20260131-142501-9f3a11c0", its start in UTC and a hash.
  std::string unique_name() const;
};

// This process first, then its parent and so on. Never empty.
std::vector<ProcessEntry> lineage();

std::string host_name();

// "HOST.PID" of this process.
std::string process_address();

// Whether the process at that address is known to have ended. Nothing is known about other hosts.
bool has_ended(const std::string& address);

// Empty if the file cannot be read.
std::string read_small_file(const std::string& path);

}  // namespace dramlens::config
