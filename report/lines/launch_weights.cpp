#include "report/lines/launch_weights.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace dramlens::report {
namespace {

bool are_within(double one, double other, double factor, double slack = 0) {
  return std::max(one, other) <= factor * std::min(one, other) + slack;
}

bool can_tell_apart(double one_ns, double other_ns) {
  return one_ns > 0 && other_ns > 0 && !are_within(one_ns, other_ns, 1.1);
}

// Events also time some of the host's work.
bool last_about_as_long(double one_ns, double other_ns) {
  return are_within(one_ns, other_ns, 1.25, 20'000);
}

double median_of(std::vector<double> values) {
  if (values.empty()) return 0;
  const auto middle = values.begin() + (std::ssize(values) - 1) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

// Of the first few timed launches of a scope from `first` on, or 0.
double time_of_next(auto first, const auto& end, Id scope) {
  std::vector<double> times;
  for (; first != end && times.size() < 5; ++first) {
    if (first->duration_ns > 0 && first->scope == scope) times.push_back(static_cast<double>(first->duration_ns));
  }
  return median_of(times);
}

struct Point {
  uint64_t sequence = 0;
  double bytes = 0;
  double nanoseconds = 0;  // that it would have taken unpatched; 0 if unknown
  double launches = 1;
  // The launches after it, if it is the last of its scope and those are taken to follow their times.
  double later_launches = 0;
  std::vector<double> later_times;
  const Point* earlier = nullptr;

  // Along the line through the earlier one, since a part of each time does not grow with the bytes.
  double later_growth() const {
    if (later_times.empty()) return 0;
    const double bytes_a_nanosecond = (bytes - earlier->bytes) / (nanoseconds - earlier->nanoseconds);
    return std::max(0.0, 1 + (median_of(later_times) - nanoseconds) * bytes_a_nanosecond / bytes);
  }
};

using Course = std::vector<Point*>;  // in order

// At the edge of a change, its neighbours on one side are not like it.
bool is_like_earlier(const Course& course, size_t i) {
  if (i == 0) return false;
  const double own = course[i]->bytes;
  const double earlier = course[i - 1]->bytes;
  return i + 1 == course.size() ? are_within(own, earlier, 1.05)
                                : std::abs(own - earlier) <= std::abs(own - course[i + 1]->bytes);
}

// A launch also lasts longer beside other work, so its time tells its bytes only where that has been seen to hold.
bool ends_in_change(const Course& course) {
  if (course.size() < 2) return false;
  const Point& last = *course.back();
  const Point& earlier = **(course.end() - 2);
  if (std::min({last.nanoseconds, earlier.nanoseconds, last.bytes, earlier.bytes}) == 0) return false;
  if (are_within(last.bytes, earlier.bytes, 1.05)) return false;
  const double change = std::max(last.bytes, earlier.bytes) / std::min(last.bytes, earlier.bytes);
  return are_within(last.bytes / last.nanoseconds, earlier.bytes / earlier.nanoseconds, std::sqrt(change));
}

class Weigher {
 public:
  Weigher(std::span<const PatchedSpecimen> specimens, std::span<const Launch> listed) : m_listed(listed) {
    m_points.reserve(specimens.size());
    for (const auto& [call, bytes] : specimens) {
      m_all.push_back(&m_points.emplace_back(Point{call.sequence, bytes}));
      const auto place = place_of(call.sequence);
      if (place != listed.end() && place->sequence == call.sequence) m_by_scope[place->scope].push_back(m_all.back());
    }
    for (const auto& [scope, course] : m_by_scope) {
      for (size_t i = 0; i < course.size(); ++i) course[i]->nanoseconds = time_of_neighbours(course, i, scope);
    }
  }

  // The launches between a specimen and the next. The timed ones are a sample of them.
  void share_stretch(size_t from, double launches) {
    const size_t to = std::min(from + 1, m_points.size() - 1);
    std::vector<Launch> timed;
    std::copy_if(place_of(m_points[from].sequence), to == from ? m_listed.end() : place_of(m_points[to].sequence),
                 std::back_inserter(timed), [](const Launch& each) { return each.duration_ns > 0; });
    for (const Launch& each : timed) share_launch(each, launches / static_cast<double>(timed.size()));
    if (!timed.empty()) return;
    m_points[from].launches += launches / 2;
    m_points[to].launches += launches / 2;
  }

  LaunchWeights finish() {
    // One or two may be stalls of the host.
    if (m_longer_times.size() + m_shorter_times < 3) m_weights.longer = m_weights.shorter = 0;
    m_weights.longer_ns = median_of(m_longer_times);
    for (const Point& point : m_points)
      m_weights.launches.push_back(point.launches + point.later_growth() * point.later_launches);
    return m_weights;
  }

 private:
  std::span<const Launch>::iterator place_of(uint64_t sequence) const {
    return std::ranges::lower_bound(m_listed, sequence, {}, &Launch::sequence);
  }

  double time_of_neighbours(const Course& course, size_t i, Id scope) const {
    const auto place = place_of(course[i]->sequence);
    const double before = time_of_next(std::make_reverse_iterator(place), m_listed.rend(), scope);
    const double after = time_of_next(place, m_listed.end(), scope);
    if (can_tell_apart(before, after)) return is_like_earlier(course, i) ? before : after;
    return before > 0 && after > 0 ? (before + after) / 2 : before + after;
  }

  // It goes to the specimens before and after it, from its own scope if there are any.
  void share_launch(const Launch& launch, double weight) {
    const auto own = m_by_scope.find(launch.scope);
    const Course& course = own != m_by_scope.end() ? own->second : m_all;
    const auto next = std::ranges::upper_bound(course, launch.sequence, {}, &Point::sequence);
    Point& from = **(next != course.begin() ? next - 1 : next);
    Point& to = next != course.end() ? **next : from;
    const auto time = static_cast<double>(launch.duration_ns);
    if (next == course.end() && ends_in_change(course) && are_within(time, from.nanoseconds, 4)) {
      from.earlier = *(course.end() - 2);
      from.later_launches += weight;
      return from.later_times.push_back(time);
    }
    const bool goes_by_time = can_tell_apart(from.nanoseconds, to.nanoseconds);
    const double span = goes_by_time ? to.nanoseconds - from.nanoseconds : 0;
    const double part = goes_by_time ? std::clamp((time - from.nanoseconds) / span, 0.0, 1.0) : 0.5;
    // The nearer one takes it whole. That evens out over a gradual change, and jitter cannot blur a sudden one.
    const double taken = goes_by_time ? std::round(part) : part;
    from.launches += weight * (1 - taken);
    to.launches += weight * taken;
    if (from.nanoseconds > 0) note_if_unlike(time, from.nanoseconds + part * span, weight);
  }

  void note_if_unlike(double time, double expected, double weight) {
    const auto is_like = [time](const Point& each) {
      return each.nanoseconds > 0 && last_about_as_long(time, each.nanoseconds);
    };
    if (last_about_as_long(time, expected) || std::ranges::any_of(m_points, is_like)) return;
    if (time > expected) {
      m_weights.longer += weight;
      m_longer_times.push_back(time);
    } else {
      m_weights.shorter += weight;
      ++m_shorter_times;
    }
  }

  std::span<const Launch> m_listed;
  std::vector<Point> m_points;  // one for each specimen
  Course m_all;
  std::map<Id, Course> m_by_scope;
  LaunchWeights m_weights;
  std::vector<double> m_longer_times;
  size_t m_shorter_times = 0;
};

}  // namespace

LaunchWeights weigh_specimens(std::span<const PatchedSpecimen> specimens, uint64_t launches,
                              std::span<const Launch> listed) {
  Weigher weigher(specimens, listed);
  for (size_t i = 0; i < specimens.size(); ++i) {
    const uint64_t first = specimens[i].call.ordinal + 1;
    const uint64_t end = i + 1 < specimens.size() ? specimens[i + 1].call.ordinal : launches + 1;
    if (end > first) weigher.share_stretch(i, static_cast<double>(end - first));
  }
  LaunchWeights weights = weigher.finish();
  weights.launches.front() += static_cast<double>(specimens.front().call.ordinal - 1);
  return weights;
}

}  // namespace dramlens::report
