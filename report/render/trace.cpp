#include <fmt/format.h>

#include <set>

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

void write_launches(const Report& report, TraceWriter& trace) {
  const std::vector<std::string> names = short_names(report.kernels);
  std::set<std::pair<uint32_t, uint32_t>> streams;
  for (const LaunchEvent& event : report.events) {
    const KernelReport& kernel = report.kernels.at(event.kernel);
    const size_t pid = first_process_pid + event.process;
    // A graph gets a track of its own: its nodes may overlap one another, and slices of one track must nest.
    const bool is_graph = kernel.kind == WorkKind::graph;
    const uint32_t tid = 1000 + event.stream * 2 + (is_graph ? 1 : 0);
    if (streams.emplace(event.process, tid).second) {
      trace.name_track("thread_name", pid, tid, fmt::format("stream {}{}", event.stream, is_graph ? " graphs" : ""));
    }
    Json fields;
    fields["cat"] = to_string(kernel.kind);
    fields["tid"] = tid;
    fields["ts"] = microseconds(event.start_ns);
    fields["dur"] = microseconds(event.duration_ns);
    Json& args = fields["args"];
    args["report_entry"] = event.kernel;
    args["grid x block"] = launch_label(kernel);
    const bool live = kernel.live.dram_read.value.has_value();
    const Traffic& traffic = live ? kernel.live : kernel.cold;
    const std::string source = live ? "live" : "cold";
    if (traffic.dram_read.value) args["mean " + source + " DRAM read (B)"] = std::llround(*traffic.dram_read.value);
    if (traffic.dram_write.value) args["mean " + source + " DRAM write (B)"] = std::llround(*traffic.dram_write.value);
    trace.write("X", names[event.kernel], pid, std::move(fields));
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
