// Which launches of each shape are patched, and which are timed once a run is long.
#pragma once

#include <array>
#include <unordered_map>

#include "profile/profile.h"

namespace dramlens::record {

// A shape's 1st, 3rd and 64th launch are due. Like launches need not touch like bytes, so another is due whenever the
// shape has run for a quarter as long as the whole program had at its last patch.
class PatchSchedule {
 public:
  // Counts a launch. A due one that cannot be patched leaves the next one due.
  bool is_due(Id shape);
  // Of the latest launch. Returns its number within the shape, from 1.
  uint64_t note_patched(Id shape);
  // How long that held the program up.
  void note_cost(Id shape, double seconds);
  void leave_alone(Id shape) { m_shapes[shape].is_left_alone = true; }

  void note_time(Id shape, int64_t nanoseconds);
  // Whether the latest launch is worth timing at any point of a run.
  bool is_sample(Id shape);

  double seconds_spent() const { return m_seconds; }

 private:
  static constexpr std::array<uint64_t, 3> first_due{1, 3, 64};

  struct ShapeState {
    uint64_t launches = 0;
    uint64_t last_patched = 0;
    bool is_left_alone = false;
    double patch_seconds = 0;  // of the last
    bool was_later_patch = false;
    uint64_t timed = 0;
    double timed_ns = 0;
    double latest_ns = 0;
    double usual_ns = 0;
    // As they were at the last patch.
    double usual_ns_before = 0;
    double own_ns_before = 0;
    double all_ns_before = 0;

    // Launches that have no time yet count as usual ones.
    double total_ns() const {
      return timed_ns + (static_cast<double>(launches) - static_cast<double>(timed)) * usual_ns;
    }
    bool is_among_first_due() const;
    bool has_changed() const;
  };

  std::unordered_map<Id, ShapeState> m_shapes;
  double m_all_ns = 0;
  double m_seconds = 0;
  double m_later_seconds = 0;
};

}  // namespace dramlens::record
