#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "report/program/program.h"
#include "report/render/json_model.h"
#include "report/render/render.h"
#include "report/short_names.h"

namespace dramlens::report {
namespace {

// Trace ids are positions, not operating-system ids: ranks on different hosts can share a pid.
constexpr size_t traffic_pid = 1;
constexpr size_t first_process_pid = 2;

class TraceWriter {
 public:
  explicit TraceWriter(std::ostream& out) : m_out(out) {}

  void write(const char* phase, const std::string& name, size_t pid, Json fields) {
    fields["ph"] = phase;
    fields["name"] = name;
    fields["pid"] = pid;
    m_out << (m_first ? "\n" : ",\n") << json_text(fields);
    m_first = false;
  }

  void name_track(const char* kind, size_t pid, size_t tid, const std::string& name) {
    Json fields;
    fields["tid"] = tid;
    fields["args"]["name"] = name;
    write("M", kind, pid, std::move(fields));
  }

 private:
  std::ostream& m_out;
  bool m_first = true;
};

double microseconds(int64_t nanoseconds) {
  return static_cast<double>(nanoseconds) / 1000;
}

std::string process_title(const Process& process) {
  const std::string place = fmt::format("{} pid {}", process.host, process.pid);
  return process.rank ? fmt::format("rank {} ({})", *process.rank, place) : place;
}

// A graph has a track apart from its nodes.
uint32_t first_track_of(const LaunchEvent& event, const Report& report) {
  return 1000 + event.stream * 2 + (report.kernels.at(event.kernel).kind == WorkKind::graph ? 1 : 0);
}

// Perfetto drops a slice that partly overlaps another on its track, as dependent launches and a graph's nodes do. So a
// stream gets as many tracks as it needs. Returns each event's track.
std::vector<size_t> write_tracks(const Report& report, TraceWriter& trace) {
  struct Lane {
    size_t track;
    int64_t end_ns;
  };
  size_t last_track = 0;
  for (const LaunchEvent& event : report.events)
    last_track = std::max<size_t>(last_track, first_track_of(event, report));
  std::vector<size_t> by_start(report.events.size());
  std::iota(by_start.begin(), by_start.end(), 0);
  std::ranges::stable_sort(by_start, {}, [&](size_t index) { return report.events[index].start_ns; });

  std::vector<size_t> tracks(report.events.size());
  std::map<std::pair<uint32_t, uint32_t>, std::vector<Lane>> streams;
  for (const size_t index : by_start) {
    const LaunchEvent& event = report.events[index];
    const uint32_t first_track = first_track_of(event, report);
    std::vector<Lane>& lanes = streams[{event.process, first_track}];
    auto lane = std::ranges::find_if(lanes, [&](const Lane& each) { return each.end_ns <= event.start_ns; });
    if (lane == lanes.end()) {
      const size_t track = lanes.empty() ? first_track : ++last_track;
      trace.name_track("thread_name", first_process_pid + event.process, track,
                       fmt::format("stream {}{}{}", event.stream, first_track % 2 == 1 ? " graphs" : "",
                                   lanes.empty() ? "" : fmt::format(" (lane {})", lanes.size() + 1)));
      lane = lanes.insert(lane, {track, 0});
    }
    lane->end_ns = event.start_ns + event.duration_ns;
    tracks[index] = lane->track;
  }
  return tracks;
}

void put_scope(Json& args, const ProgramReport& program, uint32_t index) {
  const Place& place = program.places.at(index);
  if (place.function) {
    const Frame& frame = program.frames[*place.function];
    args["function"] = frame.name;
    if (frame.line != 0) args["line"] = frame.file_and_line();
  }
  if (place.module) args["module"] = program.frames[*place.module].name;
  if (place.operation) args["operator"] = program.frames[*place.operation].name;
  if (place.phase != Phase::none) args["phase"] = to_string(place.phase);
}

void write_launches(const Report& report, TraceWriter& trace) {
  const std::vector<std::string> names = short_names(report.kernels);
  const std::vector<size_t> tracks = write_tracks(report, trace);
  for (size_t index = 0; index < tracks.size(); ++index) {
    const LaunchEvent& event = report.events[index];
    const KernelReport& kernel = report.kernels.at(event.kernel);
    Json fields;
    fields["cat"] = to_string(kernel.kind);
    fields["tid"] = tracks[index];
    fields["ts"] = microseconds(event.start_ns);
    fields["dur"] = microseconds(event.duration_ns);
    Json& args = fields["args"];
    args["report_entry"] = event.kernel;
    args["grid x block"] = launch_label(kernel);
    if (event.place && report.program) put_scope(args, *report.program, *event.place);
    const bool live = kernel.live.dram_read.value.has_value();
    const Traffic& traffic = live ? kernel.live : kernel.cold;
    const std::string source = live ? "live" : "cold";
    if (traffic.dram_read.value) args["mean " + source + " DRAM read (B)"] = std::llround(*traffic.dram_read.value);
    if (traffic.dram_write.value) args["mean " + source + " DRAM write (B)"] = std::llround(*traffic.dram_write.value);
    trace.write("X", names[event.kernel], first_process_pid + event.process, std::move(fields));
  }
}

void write_counter(const Report& report, TraceWriter& trace, const std::string& name,
                   std::optional<double> (*bytes_of)(const TimelinePoint&)) {
  const auto sample = [&](int64_t time_ns, double gigabytes_per_second) {
    Json fields;
    fields["ts"] = microseconds(time_ns);
    fields["args"]["GB/s"] = gigabytes_per_second;
    trace.write("C", fmt::format("{} ({})", name, to_string(report.timeline_basis)), traffic_pid, std::move(fields));
  };
  // A counter keeps its value until the next sample, so each gap needs a zero.
  std::optional<int64_t> end;
  for (const TimelinePoint& point : report.timeline) {
    const std::optional<double> bytes = bytes_of(point);
    if (!bytes || point.duration_ns <= 0) continue;
    if (end && *end < point.start_ns) sample(*end, 0);
    sample(point.start_ns, *bytes / static_cast<double>(point.duration_ns));
    end = point.start_ns + point.duration_ns;
  }
  if (end) sample(*end, 0);
}

}  // namespace

void render_trace(const Report& report, std::ostream& out) {
  out << R"({"displayTimeUnit":"ns","traceEvents":[)";
  TraceWriter trace(out);
  trace.name_track("process_name", traffic_pid, 0, "GPU memory traffic");
  for (size_t i = 0; i < report.processes.size(); ++i) {
    trace.name_track("process_name", first_process_pid + i, 0, process_title(report.processes[i].process));
  }
  write_counter(report, trace, "DRAM read", [](const TimelinePoint& point) { return std::optional(point.dram_read); });
  write_counter(report, trace, "DRAM write",
                [](const TimelinePoint& point) { return std::optional(point.dram_write); });
  write_counter(report, trace, "PCIe read", [](const TimelinePoint& point) { return point.pcie_read; });
  write_counter(report, trace, "PCIe write", [](const TimelinePoint& point) { return point.pcie_write; });
  write_launches(report, trace);
  out << "\n]}\n";
}

}  // namespace dramlens::report
