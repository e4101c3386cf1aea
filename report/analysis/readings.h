// From a profile's raw series to figures: the typical reading, less that of an empty kernel measured the same way.
#pragma once

#include "report/evidence.h"

namespace dramlens::report {

class Readings {
 public:
  explicit Readings(const Profile& profile);

  // Nothing if the observation has no cold launch with DRAM counters.
  std::optional<Study> study(const Observation& observation) const;
  std::vector<CountedLaunch> first_counted(const Observation& observation, Role role) const;
  LiveSums live(const Observation& observation, Role role) const;
  // Bytes a second while nothing ran.
  std::optional<double> background_rate() const;

 private:
  const Measurement* find(Id observation, Role role, Id window = 0) const;
  const Measurement* floor_for(const Observation& observation, Role role) const;
  double l2_bytes(const Observation& observation) const;
  Counts net_counts(const Observation& observation, const Measurement& cold) const;
  std::vector<BufferEvidence> buffers(const Observation& observation, const Study& study) const;
  void read_persistence(const Observation& observation, Study& study) const;

  const Profile& m_profile;
  std::vector<std::vector<const Measurement*>> m_measurements;  // by observation id
  std::vector<std::vector<const Window*>> m_windows;
  std::vector<const Observation*> m_calibrations;
  std::map<Id, size_t> m_tensor_counters;  // by device: the most that one measurement has
};

}  // namespace dramlens::report
