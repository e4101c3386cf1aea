#include "record/patch/patch_schedule.h"

#include <algorithm>

namespace dramlens::record {
namespace {

constexpr double slow_patch_seconds = 0.1;
// Primes, so that they do not fall in step with a loop.
constexpr uint64_t least_gap_between_patches = 17;
constexpr uint64_t gap_between_samples = 61;

// For all patches after the first few of each shape.
double seconds_for_later_patches(double gpu_ns) {
  return 3 + 0.02 * gpu_ns / 1e9;
}

}  // namespace

bool PatchSchedule::ShapeState::is_among_first_due() const {
  const auto* const next = std::ranges::upper_bound(first_due, last_patched);
  return next != first_due.end() && launches >= *next && patch_seconds <= slow_patch_seconds;
}

bool PatchSchedule::ShapeState::has_changed() const {
  return usual_ns_before != 0 && std::max(usual_ns, usual_ns_before) > 1.25 * std::min(usual_ns, usual_ns_before);
}

bool PatchSchedule::is_due(Id shape) {
  ShapeState& state = m_shapes[shape];
  ++state.launches;
  m_all_ns += state.usual_ns;
  if (state.is_left_alone) return false;
  if (state.is_among_first_due()) return true;
  // Or slow patches would spend it all before anything happens.
  const double allowed_seconds = seconds_for_later_patches(m_all_ns) / (state.has_changed() ? 1 : 2);
  return state.launches >= state.last_patched + least_gap_between_patches &&
         state.total_ns() - state.own_ns_before > state.all_ns_before / 4 &&
         m_later_seconds + state.patch_seconds <= allowed_seconds;
}

uint64_t PatchSchedule::note_patched(Id shape) {
  ShapeState& state = m_shapes[shape];
  state.was_later_patch = !state.is_among_first_due();
  state.usual_ns_before = state.usual_ns;
  state.own_ns_before = state.total_ns();
  state.all_ns_before = m_all_ns;
  return state.last_patched = state.launches;
}

void PatchSchedule::note_cost(Id shape, double seconds) {
  ShapeState& state = m_shapes[shape];
  // The very first also loads the patches.
  state.patch_seconds = m_seconds != 0 ? seconds : 0;
  m_seconds += seconds;
  if (state.was_later_patch) m_later_seconds += seconds;
}

void PatchSchedule::note_time(Id shape, int64_t nanoseconds) {
  ShapeState& state = m_shapes[shape];
  const auto time = static_cast<double>(nanoseconds);
  m_all_ns -= state.total_ns();
  // A stall of the host lengthens one time, and seldom two in a row.
  state.usual_ns = state.timed != 0 ? std::min(time, state.latest_ns) : time;
  state.latest_ns = time;
  state.timed_ns += time;
  // Copies and graphs are timed, and never asked about.
  state.launches = std::max(state.launches, ++state.timed);
  m_all_ns += state.total_ns();
}

bool PatchSchedule::is_sample(Id shape) {
  const uint64_t launches = m_shapes[shape].launches;
  return launches <= 8 || launches % gap_between_samples == 0;
}

}  // namespace dramlens::record
