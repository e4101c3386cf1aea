// What the counters say of one kind of launch, net of the calibrated floor. Ledgers and findings start from this.
#pragma once

#include <map>
#include <span>

#include "profile/counters.h"
#include "report/report.h"

namespace dramlens::report {

// Why reads or writes are not known beside a total.
inline constexpr const char* only_total_counted = "only reads and writes together were counted";

// Gives `traffic` that total, unless it has both of its parts.
void take_unsplit(Traffic& traffic, const Figure& total);

// One value for each counter, in its own unit.
struct Counts {
  ByCounter<double> values;

  std::optional<double> find(const Counter& counter) const {
    const double* found = values.find(counter);
    return found != nullptr ? std::optional(*found * counter.scale) : std::nullopt;
  }
  bool has(const Counter& counter) const { return find(counter).has_value(); }

  // The sum of those that were collected, or nothing if none was. For the parts of one figure, of which a chip or an
  // imported file may have only some.
  std::optional<double> at_least(std::span<const Counter> parts) const;
  std::optional<double> at_least(std::initializer_list<Counter> parts) const { return at_least(std::span(parts)); }
  // Nothing unless both kinds were collected.
  std::optional<double> atomics_sent() const;
  // All that the SMs asked of L2.
  std::optional<double> sm_traffic() const {
    return has(counter::l2_reads) ? at_least(counter::sm_requests) : std::nullopt;
  }
};

// What a launch dirtied.
struct Stores {
  double bytes = 0;
  bool lacks_atomics = false;  // so it may have dirtied more
};

// What one argument points to: the sum of its tiles. Absent figures were not measured.
struct BufferEvidence {
  Window first_tile;
  uint32_t pointer = 0;  // as in BufferTraffic
  double extent = 0;
  double touched_extent = 0;  // the size of the tiles that were read
  std::optional<double> l2_read;
  std::optional<double> l2_write;
  std::optional<double> dram_read;
  bool is_taken_to_miss = false;             // so `dram_read` is its `l2_read`
  std::optional<double> read_by_prewarming;  // an estimate of its DRAM reads that needs no window
  std::optional<double> changed_bytes;

  // What DRAM gave beyond the buffer's whole size. In a pool that size is overestimated, so this is a lower bound.
  double read_again() const { return touched_extent > 0 ? std::max(0.0, dram_read.value_or(0) - touched_extent) : 0; }
};

// Whether launches asked L2 for bytes so different that no typical one can stand for them.
constexpr bool do_requests_differ(double least, double most) {
  return most > 1.02 * least + 2048;
}

struct Study {
  Method method = Method::replay;
  std::string reason;
  uint64_t launches = 0;  // cold ones in the first pass
  Counts counts;
  double error_of_misses = 0;  // the standard error of L2's read misses less its far hits, in bytes
  Traffic cold;
  Traffic warm;
  Figure deferred_write;
  // Means over all cold launches, where `cold` has what is typical of the first few.
  std::optional<double> mean_read;
  std::optional<double> mean_written;  // with what was deferred
  bool requests_vary = false;
  bool is_fitted = false;              // from those of other members of its series
  bool lacks_tensor_counters = false;  // that other studies on its GPU have
  bool uses_tensor_maps = false;       // as its code shows, where nothing was counted
  std::optional<double> l2_bytes;      // the most that can be deferred
  std::optional<double> changed_bytes;
  std::optional<double> read_without_own_window;
  std::optional<double> read_after_persisting;
  bool launches_differ = false;  // so counters from different passes do not fit together
  std::vector<BufferEvidence> buffers;
  std::vector<RawCounter> raw;

  // Of two studies of like launches, the one with more to say is shown.
  size_t richness() const {
    return is_fitted ? 0 : (method == Method::replay ? 1000 : 0) + 8 * counts.values.size() + buffers.size();
  }
};

// One of the first launches that an observation counted.
struct CountedLaunch {
  uint64_t sequence = 0;
  double dram_bytes = 0;
};

// Sums over live launches.
struct LiveSums {
  uint64_t launches = 0;
  Counts net;  // less the floor
  ByCounter<Series> raw;
  double floor_noise = 0;

  void add(const LiveSums& other);
  std::optional<double> mean(const Counter& counter) const {
    const auto sum = net.find(counter);
    return sum ? std::optional(std::max(0.0, *sum) / static_cast<double>(launches)) : std::nullopt;
  }
  // What was taken off each launch, of a counter in bytes.
  double floor(const Counter& counter) const;
};

// DRAM's reads, or its writes, by the places that launch a kernel. Each is counted about as often as any other, however
// often it runs.
struct PlaceSums {
  double counted = 0;
  double counted_bytes = 0;
  double launches = 0;
  double bytes = 0;     // each place's mean, times its launches
  double variance = 0;  // of that, if one launch's is 1

  void add(const PlaceSums& other);
};

struct Evidence {
  Shape shape;  // with its name demangled
  Device device;
  std::string mode;
  std::vector<std::string> asked_metrics;
  std::string graph_name;
  uint64_t launches = 0;
  uint64_t timed_launches = 0;
  int64_t timed_ns = 0;
  int64_t min_ns = 0;
  int64_t max_ns = 0;
  bool is_time_estimated = false;     // some of the timed launches only count as having lasted as long as others
  bool is_split_by_estimate = false;  // of a shape whose launches were not all counted
  bool changes_within_places = false;
  bool has_replayed_nodes = false;
  bool has_notes_on_run = false;
  bool is_tuned = false;  // an autotuner launched it
  bool is_used = false;   // something else did
  std::map<std::string, NvtxShare> nvtx;
  std::optional<Study> study;
  std::shared_ptr<const Patched> patched;
  LiveSums live;
  LiveSums disturbed;
  LiveSums overlapped;
  PlaceSums reads_by_place;
  PlaceSums writes_by_place;
  std::optional<Traffic> fitted_live;
  std::vector<CountedLaunch> first_counted;  // only until its shape's launches have been divided
  // Both in launches of the counted size: what the others moved beyond that, and what they may have.
  double drift = 0;
  double doubt = 0;
  double share_in_graph = 1;  // of a node's cold bytes, what reaches DRAM when its whole graph runs

  // The most trustworthy of the three that has any launches.
  const LiveSums& best_live() const {
    return live.launches != 0 ? live : disturbed.launches != 0 ? disturbed : overlapped;
  }
  std::optional<double> sm_traffic() const;
  // Nothing if either's is unknown.
  std::optional<bool> has_traffic_like(const Evidence& other) const;
  // A transfer's size. For a kernel, what a live launch sent to L2, or else what the user expects.
  std::optional<Stores> live_stores() const;
  std::optional<double> mean_ns() const {
    return timed_launches != 0 ? std::optional(static_cast<double>(timed_ns) / timed_launches) : std::nullopt;
  }
  // Whether the two are launches of one size, given that they are of one kernel and grid.
  bool is_like(const Evidence& other) const;
  void add(Evidence other);
};

}  // namespace dramlens::report
