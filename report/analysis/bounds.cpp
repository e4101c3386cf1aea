#include "report/analysis/bounds.h"

#include <fmt/format.h>

#include "base/units.h"
#include "report/analysis/throughput.h"

namespace dramlens::report {
namespace {

// A range or a sample begins a little before its launch does, and ends a little after.
constexpr double margin_of_time = 1.05;
constexpr double most_floor_noise = 1e6;  // a launch
// Buffers are counted in other launches than their kernel is.
constexpr double margin_of_buffers = 1.1;
constexpr double least_buffer_excess = 8192;

struct Claimed {
  const Figure& read;
  const Figure& written;
  double launches;
  double nanoseconds;
  Figure unsplit = {};
};

// Empty if the device can move that much, or if that cannot be told.
std::string why_impossible(const Claimed& moved, WorkKind kind, const Device& device) {
  const std::optional<double> peak = peak_bandwidth(device).value;
  if (!peak || moved.nanoseconds <= 0) return "";
  const double most = margin_of_time * *peak * moved.nanoseconds / 1e9;
  const auto tell = [&](double bytes, const char* verb) {
    return fmt::format("withheld: {} {} in {} is beyond this GPU's peak of {} a second", format_bytes(bytes), verb,
                       format_duration(moved.nanoseconds), format_bytes(*peak));
  };
  // One reading that others spoilt makes a noise as large as the figure, which must not excuse it.
  const auto exceeds = [&](const Figure& figure, double bound) {
    return figure.value > bound + std::min(figure.noise, bound + moved.launches * most_floor_noise);
  };
  if (exceeds(moved.read, most)) return tell(*moved.read.value, "read");
  // L2 goes on writing back after a launch. What a transfer's range has beyond its own bytes is shown apart.
  const double after = moved.launches * static_cast<double>(device.l2_bytes);
  if (!is_transfer(kind) && exceeds(moved.written, most + after)) return tell(*moved.written.value, "written");
  if (exceeds(moved.unsplit, most + after)) return tell(*moved.unsplit.value, "moved");
  return "";
}

// Where the cold figure cannot hold for every launch, the live ones are nearer, although a study disturbed them.
bool use_disturbed_launches(KernelReport& entry, const Device& device, double nanoseconds) {
  const Traffic& live = entry.live;
  if (!live.dram_read.value || !live.dram_write.value) return false;
  const auto launches = static_cast<double>(entry.launches);
  const double read = *live.dram_read.value * launches;
  const double written = *live.dram_write.value * launches;
  if (!why_impossible({{read}, {written}, launches, nanoseconds}, entry.kind, device).empty()) return false;
  // Any of it may be the study's doing.
  entry.total_read = {.value = read, .basis = Basis::estimated, .noise = read};
  entry.total_write = {.value = written, .basis = Basis::estimated, .noise = written};
  entry.total_unsplit = {};
  return true;
}

void withhold_figure(std::vector<BufferTraffic>& buffers, std::optional<double> BufferTraffic::*figure,
                     const Figure& whole, const char* what) {
  double sum = 0;
  for (const BufferTraffic& buffer : buffers) sum += (buffer.*figure).value_or(0);
  if (!whole.value || sum <= margin_of_buffers * *whole.value + least_buffer_excess) return;
  for (BufferTraffic& buffer : buffers) {
    if (!(buffer.*figure > 0)) continue;
    (buffer.*figure).reset();
    buffer.note += fmt::format("{}its {} are withheld: the buffers' come to {}, and the whole launch's to only {}",
                               buffer.note.empty() ? "" : "; ", what, format_bytes(sum), format_bytes(*whole.value));
  }
}

}  // namespace

void withhold_impossible_drain(Study& study) {
  const Figure& deferred = study.deferred_write;
  if (!study.l2_bytes || deferred.value <= *study.l2_bytes) return;
  study.deferred_write = {.missing = fmt::format("withheld: the drain counted {}, and L2 holds only {}",
                                                 format_bytes(*deferred.value), format_bytes(*study.l2_bytes))};
}

void withhold_impossible_launch(KernelReport& entry, const Device& device) {
  const Claimed moved{entry.live.dram_read, entry.live.dram_write, 1, static_cast<double>(entry.max_ns),
                      entry.live.dram_unsplit};
  const std::string reason = why_impossible(moved, entry.kind, device);
  if (reason.empty()) return;
  entry.live.dram_read = entry.live.dram_write = entry.live.dram_unsplit = {.missing = reason};
  entry.is_withheld = true;
}

void withhold_impossible_totals(KernelReport& entry, const Device& device, bool has_own_times) {
  const auto launches = static_cast<double>(entry.launches);
  const double nanoseconds =
      has_own_times ? static_cast<double>(entry.total_ns) : launches * static_cast<double>(entry.max_ns);
  const std::string reason = why_impossible(
      {entry.total_read, entry.total_write, launches, nanoseconds, entry.total_unsplit}, entry.kind, device);
  if (reason.empty() || use_disturbed_launches(entry, device, nanoseconds)) return;
  entry.total_read = entry.total_write = entry.total_unsplit = {.missing = reason};
  entry.is_withheld = true;
  entry.explanation.push_back(fmt::format("Its totals over the run are {}.", reason));
}

void withhold_impossible_buffers(KernelReport& entry) {
  withhold_figure(entry.buffers, &BufferTraffic::l2_read, entry.flow.l2_read, "L2 reads");
  withhold_figure(entry.buffers, &BufferTraffic::l2_write, entry.flow.l2_write, "L2 writes");
  withhold_figure(entry.buffers, &BufferTraffic::dram_read, entry.cold.dram_read, "DRAM reads");
}

}  // namespace dramlens::report
