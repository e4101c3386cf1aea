// How the processes and contexts on one GPU learn of each other, and take turns with its counters. It is a pair of
// locks on a file, which the kernel releases when their holder dies. Without the file, each believes itself alone.
#pragma once

#include <chrono>
#include <string>

namespace dramlens::record {

class GpuLock {
 public:
  explicit GpuLock(const std::string& device_uuid);
  ~GpuLock();
  GpuLock(const GpuLock&) = delete;
  GpuLock& operator=(const GpuLock&) = delete;

  bool are_others_present() const;
  bool take_turn(std::chrono::milliseconds limit);
  void end_turn() const;
  void leave() const;

 private:
  int m_file = -1;
};

}  // namespace dramlens::record
