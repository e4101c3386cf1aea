#include "record/store/launch_times.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace dramlens::record {
namespace {

// Far more calls than the driver and CUPTI's buffers can hold back.
constexpr size_t ring_size = size_t{1} << 18U;

bool is_cuptis_kernel(const ActivityRecord& record) {
  return record.kernel_name != nullptr && std::strcmp(record.kernel_name, "WaitNs") == 0;
}

}  // namespace

LaunchTimes::LaunchTimes(Recorder& recorder, ShapeTable& shapes, int64_t start_unix_ns, Observer observer)
    : m_recorder(recorder),
      m_shapes(shapes),
      m_start_unix_ns(start_unix_ns),
      m_observer(std::move(observer)),
      m_slots(ring_size) {}

bool LaunchTimes::count(const Call& call) {
  const bool wants_accesses = m_recorder.count_launch(call.launch());
  const std::lock_guard lock(m_mutex);
  m_slots[call.correlation % ring_size] = {call};
  m_has_whole_graphs |= call.is_timed_whole && call.kind == WorkKind::graph;
  return wants_accesses;
}

void LaunchTimes::uncount(const Call& call) {
  m_recorder.uncount_launch(call.launch());
  const std::lock_guard lock(m_mutex);
  m_slots[call.correlation % ring_size] = {};
}

Id LaunchTimes::node_shape(Id device, Id graph, const KernelNode& node) {
  const ShapeKey key{Hash().add(device).add(node.name).value,
                     Hash().add(graph).add(node.index).add(node.grid).add(node.block).value, 0};
  const auto describe = [&] {
    return Shape{.device = device,
                 .name = std::string(node.name),
                 .grid = node.grid,
                 .block = node.block,
                 .shared_bytes = node.shared_bytes,
                 .registers = node.registers,
                 .graph = graph};
  };
  return m_shapes.find(key, describe).shape;
}

void LaunchTimes::ignore_stream(uint32_t stream) {
  const std::lock_guard lock(m_mutex);
  m_own_streams.insert(stream);
}

void LaunchTimes::consume(std::span<const ActivityRecord> records) {
  for (const ActivityRecord& record : records) {
    // For each record, so that a launching thread never waits for a whole buffer.
    const std::lock_guard lock(m_mutex);
    if (is_cuptis_kernel(record) || m_own_streams.contains(record.stream)) continue;
    Launch launch{.stream = record.stream,
                  .start_ns = record.start_unix_ns - m_start_unix_ns,
                  .duration_ns = record.end_unix_ns - record.start_unix_ns};
    Slot& slot = m_slots[record.correlation % ring_size];
    const Call& call = slot.call;
    const bool is_known = call.shape != 0 && call.correlation == record.correlation;
    // Work inside a conditional node would take half of the samples from its own graph.
    if (!is_known && m_has_whole_graphs && (record.graph_node != 0 || record.correlation == 0)) continue;
    launch.nvtx = call.nvtx;
    launch.sequence = call.sequence;
    launch.scope = call.scope;
    launch.is_in_range = call.is_in_range;
    if (is_known && call.is_timed_whole) {
      launch.shape = call.shape;
      if (call.kind == WorkKind::graph) time_node(call, record, launch);
      if (call.kind == WorkKind::kernel) m_parents[call.correlation].own = launch;
      if (call.kind == WorkKind::kernel) time_parent_if_known(call.correlation, record.device_ordinal);
      continue;
    }
    if (is_known && call.kind == WorkKind::graph) {
      launch.shape = call.shape;
      extend_graph(call.correlation, launch);
      launch.shape = time_node(call, record, launch);
    } else if (is_known && (call.kind == WorkKind::kernel) == (record.kernel_name != nullptr)) {
      launch.shape = call.shape;
      if (!slot.timed) m_recorder.time_launch(launch);
      if (slot.timed && call.kind != WorkKind::kernel) m_recorder.add_time(launch);
      slot.timed = true;
    }
    if (m_observer) m_observer(record.device_ordinal, launch);
  }
}

void LaunchTimes::time_whole(const Call& call, int device_ordinal, int64_t start_unix_ns, int64_t end_unix_ns) {
  const std::lock_guard lock(m_mutex);
  if (call.kind == WorkKind::kernel) {
    m_parents[call.correlation].end_ns = end_unix_ns - m_start_unix_ns;
    return time_parent_if_known(call.correlation, device_ordinal);
  }
  Launch launch = call.launch();
  launch.start_ns = start_unix_ns - m_start_unix_ns;
  launch.duration_ns = end_unix_ns - start_unix_ns;
  m_recorder.time_launch(launch);
  if (m_observer) m_observer(device_ordinal, launch);
}

void LaunchTimes::time_parent_if_known(uint32_t correlation, int device_ordinal) {
  auto [launch, end_ns] = m_parents.at(correlation);
  if (!launch || !end_ns) return;
  m_parents.erase(correlation);
  launch->duration_ns = std::max(launch->duration_ns, *end_ns - launch->start_ns);
  m_recorder.time_launch(*launch);
  if (m_observer) m_observer(device_ordinal, *launch);
}

void LaunchTimes::extend_graph(uint32_t correlation, const Launch& node) {
  RunningGraph& running = m_graphs.try_emplace(correlation, RunningGraph{node}).first->second;
  Launch& span = running.span;
  const int64_t end_ns = std::max(span.start_ns + span.duration_ns, node.start_ns + node.duration_ns);
  span.start_ns = std::min(span.start_ns, node.start_ns);
  span.duration_ns = end_ns - span.start_ns;
  running.has_changed = true;
}

Id LaunchTimes::time_node(const Call& graph, const ActivityRecord& record, Launch launch) {
  if (record.kernel_name == nullptr) return 0;
  launch.shape = node_shape(graph.device, graph.shape,
                            {static_cast<uint32_t>(record.graph_node), record.kernel_name, record.grid, record.block,
                             record.shared_bytes, record.registers});
  const std::shared_ptr<const NodeOrigin> origin = node_origins.find(record.graph_node);
  if (origin) launch.scope = origin->scope;
  if (m_recorder.count_launch(launch) && origin) m_recorder.add_accesses(launch, origin->accesses);
  m_recorder.time_launch(launch);
  return launch.shape;
}

void LaunchTimes::end_round(bool is_last) {
  const std::lock_guard lock(m_mutex);
  for (auto graph = m_graphs.begin(); graph != m_graphs.end();) {
    if (std::exchange(graph->second.has_changed, false) && !is_last) {
      ++graph;
      continue;
    }
    Slot& slot = m_slots[graph->first % ring_size];
    const bool was_timed = slot.call.correlation == graph->first && std::exchange(slot.timed, true);
    if (was_timed) {
      m_recorder.add_time(graph->second.span);
    } else {
      m_recorder.time_launch(graph->second.span);
    }
    graph = m_graphs.erase(graph);
  }
}

}  // namespace dramlens::record
