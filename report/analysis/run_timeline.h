// DRAM traffic over the course of a run, gathered one process at a time.
#pragma once

#include "report/report.h"

namespace dramlens::report {

class RunTimeline {
 public:
  struct LaunchBytes {
    double read = 0;
    double written = 0;
  };

  // `bytes` is by shape id. Buckets hold all kernels together, so a report on some of them goes without.
  void add(const Profile& profile, const std::vector<LaunchBytes>& bytes, bool with_buckets);

  std::vector<TimelinePoint> finish(int64_t start_unix_ns) const;
  bool is_sampled() const { return m_is_sampled; }

 private:
  std::vector<TimelinePoint> m_points;  // in Unix time
  bool m_is_sampled = false;
};

// Makes the timeline and what it cannot place add up to the run's totals.
void reconcile_timeline(Report& report);

}  // namespace dramlens::report
