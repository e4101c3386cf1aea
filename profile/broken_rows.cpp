#include "profile/broken_rows.h"

#include <algorithm>
#include <utility>

#include "profile/counters.h"

namespace dramlens {
namespace {

constexpr uint64_t max_count = uint64_t{1} << 44U;
constexpr int64_t max_span_ns = int64_t{1} << 56U;  // two years
constexpr int64_t max_unix_ns = int64_t{1} << 62U;  // the year 2116

bool is_span(int64_t nanoseconds) {
  return nanoseconds >= 0 && nanoseconds <= max_span_ns;
}

// Clocks can be set back, so a moment may lie before the start.
bool is_moment(int64_t nanoseconds) {
  return nanoseconds >= -max_span_ns && nanoseconds <= max_span_ns;
}

bool is_possible(const Device& row) {
  return row.compute_major >= 0 && row.compute_major < 1000 && row.compute_minor >= 0 && row.compute_minor < 1000 &&
         row.l2_bytes >= 0;
}

bool is_possible(const Tally& row) {
  // The report scales the time of the timed launches to all of them.
  const auto timed = static_cast<double>(std::max<uint64_t>(row.launches - row.untimed, 1));
  return std::min({row.dram_read, row.dram_write, row.stored.value_or(0)}) >= 0 && row.counted <= max_count &&
         row.launches <= max_count && row.untimed <= row.launches && row.routine <= row.untimed &&
         is_span(row.routine_ns) && is_span(row.total_ns) && is_span(row.min_ns) && is_span(row.max_ns) &&
         static_cast<double>(row.total_ns) / timed * row.launches <= max_span_ns;
}

bool is_possible(const Bucket& row) {
  return is_moment(row.start_ns) && is_span(row.duration_ns) &&
         std::min({row.dram_read, row.dram_write, row.pcie_read.value_or(0), row.pcie_write.value_or(0)}) >= 0;
}

bool is_possible(std::string_view counter, const Series& series) {
  const auto is_negative = [](double value) { return value < 0; };
  const bool has_negative = series.sum < 0 || series.min < 0 || std::ranges::any_of(series.samples, is_negative);
  return series.count <= max_count && series.min <= series.max && !(is_total(counter) && has_negative);
}

}  // namespace

bool is_possible(const Process& process) {
  return process.start_unix_ns >= 0 && process.start_unix_ns <= max_unix_ns && is_moment(process.duration_ns);
}

bool drop_broken_rows(Profile& profile) {
  size_t dropped = 0;
  const auto keep_numbered = [&dropped](auto& rows, auto&& valid) {
    size_t kept = 0;
    while (kept < rows.size() && rows[kept].id == kept + 1 && valid(rows[kept])) ++kept;
    dropped += rows.size() - kept;
    rows.resize(kept);
  };
  const auto names = [](Id id, const auto& rows) { return id >= 1 && id <= rows.size(); };
  keep_numbered(profile.devices, [](const Device& row) { return is_possible(row); });
  keep_numbered(profile.nvtx_paths, [](const NvtxPath&) { return true; });
  keep_numbered(profile.code_files, [](const CodeFile&) { return true; });
  keep_numbered(profile.scopes, [&](const Scope& row) {
    const bool is_frame = row.kind == ScopeKind::native_frame || row.kind == ScopeKind::python_frame;
    return row.parent < row.id && (!is_frame || names(row.file, profile.code_files));
  });
  keep_numbered(profile.allocations, [](const AllocationSpan& row) { return is_moment(row.birth_ns); });
  keep_numbered(profile.shapes,
                [&](const Shape& row) { return row.device <= profile.devices.size() && row.graph < row.id; });
  keep_numbered(profile.observations, [&](const Observation& row) {
    return row.device <= profile.devices.size() && row.shape <= profile.shapes.size();
  });
  keep_numbered(profile.windows, [&](const Window& row) { return names(row.observation, profile.observations); });

  keep_numbered(profile.line_tables, [](const LineTable&) { return true; });
  dropped += std::erase_if(profile.patched_launches, [&](const PatchedLaunch& row) {
    return !names(row.observation, profile.observations) || profile.observations[row.observation - 1].shape == 0 ||
           row.launches == 0 || row.launches > max_count;
  });
  dropped += std::erase_if(profile.patched_calls, [&](const PatchedCall& row) {
    return !names(row.observation, profile.observations) || row.ordinal == 0 || row.ordinal > max_count;
  });
  const auto is_stray = [&](const auto& row) {
    return !names(row.observation, profile.observations) || row.window > profile.windows.size();
  };
  dropped += std::erase_if(profile.footprints, is_stray);
  dropped += std::erase_if(profile.instructions, is_stray);
  for (Instruction& row : profile.instructions) {
    dropped += row.line_table > profile.line_tables.size() && std::exchange(row.line_table, 0) != 0;
  }

  // A row is still worth having without its scope.
  const auto drop_lost_scopes = [&](auto& rows) {
    for (auto& row : rows) dropped += row.scope > profile.scopes.size() && std::exchange(row.scope, 0) != 0;
  };
  drop_lost_scopes(profile.shapes);
  drop_lost_scopes(profile.windows);
  drop_lost_scopes(profile.allocations);
  drop_lost_scopes(profile.tallies);
  drop_lost_scopes(profile.launches);
  drop_lost_scopes(profile.accesses);
  dropped += std::erase_if(profile.accesses, [&](const Access& row) {
    return !names(row.shape, profile.shapes) || !names(row.allocation, profile.allocations) ||
           row.position >= profile.allocations[row.allocation - 1].bytes;
  });

  const auto is_placed = [&](const auto& row) {
    return names(row.shape, profile.shapes) && row.nvtx <= profile.nvtx_paths.size();
  };
  dropped += std::erase_if(profile.tallies, [&](const Tally& row) { return !is_placed(row) || !is_possible(row); });
  dropped += std::erase_if(profile.launches, [&](const Launch& row) {
    return !is_placed(row) || !is_moment(row.start_ns) || !is_span(row.duration_ns);
  });
  dropped += std::erase_if(profile.buckets, [](const Bucket& row) { return !is_possible(row); });
  dropped += std::erase_if(profile.measurements, [&](const Measurement& row) {
    return !names(row.observation, profile.observations) || row.window > profile.windows.size() ||
           !std::ranges::all_of(row.counters, [](const auto& each) { return is_possible(each.first, each.second); });
  });
  return dropped == 0;
}

}  // namespace dramlens
