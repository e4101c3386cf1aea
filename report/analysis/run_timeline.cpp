#include "report/analysis/run_timeline.h"

#include <algorithm>

namespace dramlens::report {
namespace {

constexpr int64_t max_points = 400;

// Spreads the pieces evenly over stretches of one length, which is no shorter than `least_ns`.
std::vector<TimelinePoint> regroup(const std::vector<TimelinePoint>& pieces, int64_t least_ns) {
  if (pieces.empty()) return {};
  int64_t first = INT64_MAX;
  int64_t last = INT64_MIN;
  for (const TimelinePoint& piece : pieces) {
    first = std::min(first, piece.start_ns);
    last = std::max(last, piece.start_ns + std::max<int64_t>(piece.duration_ns, 1));
  }
  const int64_t width = std::max(least_ns, (last - first) / max_points + 1);
  std::vector<TimelinePoint> points((last - first + width - 1) / width);
  for (size_t i = 0; i < points.size(); ++i) points[i] = {first + static_cast<int64_t>(i) * width, width};
  for (const TimelinePoint& piece : pieces) {
    const int64_t length = std::max<int64_t>(piece.duration_ns, 1);
    for (int64_t at = piece.start_ns; at < piece.start_ns + length;) {
      TimelinePoint& point = points[(at - first) / width];
      const int64_t until = std::min(piece.start_ns + length, point.start_ns + width);
      const double share = static_cast<double>(until - at) / static_cast<double>(length);
      point.dram_read += share * piece.dram_read;
      point.dram_write += share * piece.dram_write;
      if (piece.pcie_read) point.pcie_read = point.pcie_read.value_or(0) + share * *piece.pcie_read;
      if (piece.pcie_write) point.pcie_write = point.pcie_write.value_or(0) + share * *piece.pcie_write;
      at = until;
    }
  }
  return points;
}

// A damaged file can hold any number.
bool is_plausible(int64_t nanoseconds) {
  return nanoseconds >= 0 && nanoseconds < INT64_MAX / 4;
}

// Returns the rest of the total: launches that were not timed or not kept, and samples that were lost.
std::optional<double> reconcile(std::vector<TimelinePoint>& timeline, double TimelinePoint::*bytes,
                                const Figure& total) {
  if (!total.value) return std::nullopt;
  double sum = 0;
  for (const TimelinePoint& point : timeline) sum += point.*bytes;
  if (sum <= *total.value + 1) return std::max(0.0, *total.value - sum);
  // Its launches have the figures of their own shape and process. The totals are of merged entries, which know more.
  for (TimelinePoint& point : timeline) point.*bytes *= *total.value / sum;
  return 0;
}

}  // namespace

void reconcile_timeline(Report& report) {
  report.read_outside_timeline = reconcile(report.timeline, &TimelinePoint::dram_read, report.total_read);
  report.written_outside_timeline = reconcile(report.timeline, &TimelinePoint::dram_write, report.total_write);
}

void RunTimeline::add(const Profile& profile, const std::vector<LaunchBytes>& bytes, bool with_buckets) {
  const bool is_sampled = with_buckets && std::ranges::any_of(profile.buckets, &Bucket::sampled);
  m_is_sampled |= is_sampled;
  // Launches alone cross PCIe, so zeros throughout come from a chip that cannot sample it.
  const bool has_pcie = is_sampled && std::ranges::any_of(profile.buckets, [](const Bucket& bucket) {
                          return bucket.pcie_read > 0 || bucket.pcie_write > 0;
                        });
  std::vector<TimelinePoint> pieces;
  for (const Bucket& bucket : profile.buckets) {
    if (!with_buckets || bucket.sampled != is_sampled) continue;
    pieces.push_back({bucket.start_ns, bucket.duration_ns, bucket.dram_read, bucket.dram_write});
    if (has_pcie) pieces.back().pcie_read = bucket.pcie_read;
    if (has_pcie) pieces.back().pcie_write = bucket.pcie_write;
  }
  for (const Launch& launch : profile.launches) {
    const auto [read, written] = bytes[launch.shape];
    if (!is_sampled && read + written > 0) pieces.push_back({launch.start_ns, launch.duration_ns, read, written});
  }
  std::erase_if(pieces, [](const TimelinePoint& piece) {
    return !is_plausible(piece.start_ns) || !is_plausible(piece.duration_ns);
  });
  for (TimelinePoint point : regroup(pieces, 1000)) {
    point.start_ns += std::clamp<int64_t>(profile.process.start_unix_ns, 0, INT64_MAX / 4);
    m_points.push_back(point);
  }
}

std::vector<TimelinePoint> RunTimeline::finish(int64_t start_unix_ns) const {
  int64_t longest = 1;
  for (const TimelinePoint& point : m_points) longest = std::max(longest, point.duration_ns);
  std::vector<TimelinePoint> points = regroup(m_points, longest);
  for (TimelinePoint& point : points) point.start_ns -= start_unix_ns;
  return points;
}

}  // namespace dramlens::report
