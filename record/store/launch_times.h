// Matches activity records to the calls that made them, and so gives each launch its time. Any thread may call.
#pragma once

#include <functional>
#include <mutex>
#include <span>
#include <unordered_map>
#include <unordered_set>

#include "record/store/activity_record.h"
#include "record/store/node_origins.h"
#include "record/store/shape_table.h"

namespace dramlens::record {

struct KernelNode {
  uint32_t index = 0;  // within its graph
  std::string_view name;
  Dim3 grid{};
  Dim3 block{};
  uint32_t shared_bytes = 0;
  uint32_t registers = 0;
};

class LaunchTimes {
 public:
  struct Call {
    uint32_t correlation = 0;
    Id device = 0;
    Id shape = 0;
    Id nvtx = 0;
    uint64_t sequence = 0;
    Id scope = 0;
    WorkKind kind = WorkKind::kernel;
    bool is_timed_whole = false;  // by time_whole, since no record is tied to some of its work
    bool is_in_range = false;

    Launch launch() const {
      return {.shape = shape, .nvtx = nvtx, .sequence = sequence, .scope = scope, .is_in_range = is_in_range};
    }
  };
  // Sees every piece of GPU work. Its shape is 0 if it is not profiled.
  using Observer = std::function<void(int device_ordinal, const Launch& work)>;

  LaunchTimes(Recorder& recorder, ShapeTable& shapes, int64_t start_unix_ns, Observer observer = {});

  NodeOrigins node_origins;

  // Before the call, so that its record cannot come first. True if its accesses are wanted.
  bool count(const Call& call);
  // The call failed.
  void uncount(const Call& call);
  Id node_shape(Id device, Id graph, const KernelNode& node);
  // Work on this stream is dramlens's own.
  void ignore_stream(uint32_t stream);

  void consume(std::span<const ActivityRecord> records);
  // From before the call to the end of all its work.
  void time_whole(const Call& call, int device_ordinal, int64_t start_unix_ns, int64_t end_unix_ns);
  // A graph has no record of its own. It ends with the last of its nodes: when a whole round brought no more.
  void end_round(bool is_last);

 private:
  struct Slot {
    [[no_unique_address]] Call call;
    bool timed = false;
  };
  static_assert(sizeof(Slot) == 32, "each further word costs the ring 2 MB");
  struct RunningGraph {
    Launch span;
    bool has_changed = true;
  };

  // A kernel's own record has its true start, and either may come first.
  struct Parent {
    std::optional<Launch> own;
    std::optional<int64_t> end_ns;
  };

  void extend_graph(uint32_t correlation, const Launch& node);
  Id time_node(const Call& graph, const ActivityRecord& record, Launch launch);
  void time_parent_if_known(uint32_t correlation, int device_ordinal);

  Recorder& m_recorder;
  ShapeTable& m_shapes;
  int64_t m_start_unix_ns;
  Observer m_observer;
  std::mutex m_mutex;
  std::vector<Slot> m_slots;  // by correlation id, in a ring
  std::unordered_set<uint32_t> m_own_streams;
  std::unordered_map<uint32_t, RunningGraph> m_graphs;
  std::unordered_map<uint32_t, Parent> m_parents;
  bool m_has_whole_graphs = false;
};

}  // namespace dramlens::record
