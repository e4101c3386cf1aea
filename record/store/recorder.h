// The profile of this process as it grows. Any thread may call; its size has a bound, however long the run.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string_view>
#include <tuple>
#include <unordered_map>

#include "record/store/access_quota.h"
#include "record/store/rows.h"
#include "record/store/time_drift.h"
#include "record/store/timeline.h"
#include "record/study/counter_source.h"

namespace dramlens::record {

class Recorder {
 public:
  static constexpr uint64_t max_single_launches = 100'000;
  static constexpr size_t max_nvtx_paths = 4096;
  static constexpr size_t max_tallies = 200'000;
  static constexpr size_t max_scopes = 100'000;
  static constexpr size_t max_allocations = 100'000;
  static constexpr size_t max_module_names = 100'000;

  // `tell` shows a notice to the user.
  explicit Recorder(std::function<void(const std::string&)> tell, int64_t start_unix_ns = 0)
      : m_tell(std::move(tell)), m_start_unix_ns(start_unix_ns) {}

  Id add_device(const Device& device);
  void set_chip(Id device, const std::string& chip);
  void set_other_users(const Device& device);
  Id add_shape(const Shape& shape);
  void set_unstudied_reason(Id shape, std::string_view reason);
  void set_scope(Id shape, Id scope);
  void set_compiled_for(Id shape, std::vector<std::string> settings);
  // 0 for an empty path.
  Id nvtx_path(const std::string& path, std::optional<uint32_t> fresh_from = {});
  // These two give equal rows one id. A scope past the cap gets 0.
  Id code_file(const CodeFile& file);
  Id scope(const Scope& scope);
  void name_module(const ModuleName& name);

  int64_t now_ns() const;
  // 0 for an allocation past the cap.
  Id add_allocation(AllocationSpan span);
  void name_allocation(Id span, const std::string& name, TensorRole role);
  void end_allocation(Id span);
  // Each gets the launch's sequence, shape and scope.
  void add_accesses(const Launch& launch, std::span<const Access> accesses);

  Id add_observation(const Observation& observation);
  void set_reason(Id observation, const std::string& reason);
  void set_changed_bytes(Id observation, double bytes);
  Id add_window(const Window& window);
  void set_window_changed_bytes(Id window, double bytes);
  // The observation for those launches of a shape whose SMs ask L2 for about `traffic` bytes.
  Id band(Id shape, Method method, double traffic);
  // A range that held several launches is divided into equal shares, of which `own` belong to this observation.
  // `sequence` is that of the first of them, or 0.
  void measure(Id observation, Role role, Id window, const Reading& reading, uint64_t launches = 1, uint64_t own = 1,
               uint64_t sequence = 0);

  // The same range, for the tallies of its launches.
  void credit(Id shape, uint64_t first_sequence, uint64_t launches, const Reading& reading, bool is_disturbed);

  // A launch is untimed until time_launch is called for it. True if its accesses are wanted.
  bool count_launch(const Launch& launch);
  // A launch that the known step foretold, and that will not be timed. `like` is the shape that was last timed at its
  // place.
  void count_routine(const Launch& launch, Id like);
  void uncount_launch(const Launch& launch);
  void time_launch(const Launch& launch);
  // Since the last call with the same `watch`.
  std::vector<Id> drifted_shapes(TimeDrift& watch);
  // For a copy that the driver carried out in several pieces.
  void add_time(const Launch& piece);
  // Keeps its place in the order of launches, though its time says nothing.
  void list_untimed(Launch launch);
  // Takes the rows that patched launches leave, which PatchedLaunches keeps within bounds.
  void append(Profile rows);
  void add_sampled(const Bucket& sample);

  struct Progress {
    size_t studies = 0;  // that have begun
    size_t replaying = 0;
    int64_t replays_end_ns = 0;  // an estimate
  };
  void set_replaying(size_t kernels, double seconds);
  Progress progress();

  // Each text is stored and told once.
  void notice(const std::string& id, const std::string& text);

  // What changed since the last call, for ProfileWriter::commit.
  std::optional<Profile> take_changes();

 private:
  struct Band {
    Method method;
    double traffic;
    Id observation;
  };
  struct ShapeState {
    Id latest_tally = 0;
    int64_t latest_ns = 0;
    std::vector<Band> bands;
    double dram_read = 0;  // of a recent launch, for the timeline
    double dram_write = 0;
  };

  struct CountedCall {
    uint64_t sequence = 0;
    Id tally = 0;
  };
  // More calls than can be made between a range and its reading.
  static constexpr size_t remembered_calls = size_t{1} << 17U;

  Id tally_row(const Launch& launch);
  Tally& tally(const Launch& launch) { return m_tallies.change(tally_row(launch)); }
  Id count_untimed(const Launch& launch);
  void add_to_timeline(Id shape, int64_t start_ns);
  void remember_traffic(Id observation, const Reading& reading, uint64_t launches);

  std::function<void(const std::string&)> m_tell;
  int64_t m_start_unix_ns;
  std::mutex m_mutex;
  Rows<Device> m_devices;
  Rows<Shape> m_shapes;
  Rows<NvtxPath> m_nvtx_paths;
  Rows<Tally> m_tallies;
  Rows<Observation> m_observations;
  Rows<Window> m_windows;
  Rows<Measurement> m_measurements;
  Rows<Notice> m_notices;
  Rows<CodeFile> m_code_files;
  Rows<Scope> m_scopes;
  Rows<AllocationSpan> m_allocations;
  std::map<std::pair<std::string, std::string>, Id> m_code_file_ids;
  std::map<std::tuple<Id, ScopeKind, Id, uint64_t, std::string>, Id> m_scope_ids;
  Rows<ModuleName> m_module_names;
  std::unordered_map<uint64_t, Id> m_module_rows;
  std::vector<Access> m_new_accesses;
  AccessQuota m_access_quota;
  std::vector<CountedCall> m_calls{remembered_calls};  // by sequence, in a ring
  std::vector<ShapeState> m_shape_states;
  std::map<std::pair<std::string, std::optional<uint32_t>>, Id> m_path_ids;
  std::unordered_map<uint64_t, Id> m_tally_rows;
  std::map<std::tuple<Id, Role, Id>, Id> m_measurement_rows;
  std::set<std::string> m_told;
  std::vector<Launch> m_new_launches;
  Profile m_appended;
  uint64_t m_single_launches = 0;
  Progress m_progress;
  std::map<std::pair<Id, bool>, Timeline> m_timelines;  // by device and whether sampled
  bool m_timelines_changed = false;
};

}  // namespace dramlens::record
