#pragma once

#include <sys/types.h>

namespace dramlens::cli {

// Ctrl-C, mpirun and Slurm signal the program as well as dramlens; `kill PID` signals dramlens alone. Only the second
// kind must be forwarded, and the two look the same. The probe is an idle process in the same group that nobody
// addresses by its pid: what it received too, the program already has.
class GroupSignalProbe {
 public:
  // All signals must be blocked.
  GroupSignalProbe();
  ~GroupSignalProbe();
  GroupSignalProbe(const GroupSignalProbe&) = delete;
  GroupSignalProbe& operator=(const GroupSignalProbe&) = delete;

  bool also_received(int signal) const;

 private:
  pid_t m_pid = -1;
  int m_socket = -1;
};

}  // namespace dramlens::cli
