// The run in the program's own terms: steps, lines, modules, operators and tensors. Bytes and times are totals over the
// run unless a name says otherwise, and a write belongs to the work that stored it.
#pragma once

#include <map>

#include "report/program/sources.h"
#include "report/report.h"

namespace dramlens::report {

enum class Phase { none, forward, backward, optimizer };
enum class ScopeView { line, function, module, operation, nvtx };

// "backward", "operator". Empty for no phase.
const char* to_string(Phase phase);
const char* to_string(ScopeView view);

inline constexpr const char* not_placed = "(not placed)";

struct Frame {
  ScopeView kind = ScopeView::function;  // a function, a module or an operator
  std::string name;
  std::string file;  // of a function, where it is known
  int line = 0;

  // "train.py:12"
  std::string file_and_line() const;
  auto operator<=>(const Frame&) const = default;
};

// Where some work was asked for, without the frames of frameworks and libraries.
struct Place {
  std::vector<uint32_t> frames;  // indexes into ProgramReport::frames, outermost first
  // The ones among them that the work is listed under.
  std::optional<uint32_t> function;
  std::optional<uint32_t> module;
  std::optional<uint32_t> operation;
  Phase phase = Phase::none;
  bool is_in_torch = false;

  auto operator<=>(const Place&) const = default;
};

struct Moved {
  double read = 0;
  double written = 0;

  double both() const { return read + written; }
  Moved& operator+=(const Moved& more) { return *this = {read + more.read, written + more.written}; }
};

// What a row of a view adds up.
struct Sums {
  uint64_t launches = 0;
  int64_t total_ns = 0;
  Moved bytes;
  double estimated_bytes = 0;
  std::set<size_t> entries;  // indexes into Report::kernels, followed by Report::transfers
  int64_t uncounted_ns = 0;  // of the launches whose bytes are not known

  bool has_bytes() const { return uncounted_ns == 0 || bytes.both() > 0; }
  bool lacks_bytes() const { return uncounted_ns > total_ns / 20; }
  Basis basis() const { return estimated_bytes > 0.01 * bytes.both() ? Basis::estimated : Basis::derived; }
  void add(const Sums& more);
  // Without the entries.
  Sums scaled(double share) const;
};

// The launches of one kernel from one place and inside one NVTX path.
struct Site : Sums {
  uint32_t place = 0;
  std::string nvtx;
  std::map<uint32_t, Moved> tensors;  // by index into ProgramReport::tensors; the rest is not placed
  bool are_tensors_estimated = false;
};

// With its children.
struct ScopeRow : Sums {
  ScopeView kind = ScopeView::line;
  std::string name;
  std::string file;
  int line = 0;
  Phase phase = Phase::none;
  Sums own;  // without its children; these add up to the run
};

struct TensorRow : Sums {
  std::string name;
  std::string role;                 // parameter, gradient, optimizer-state, activation or other
  uint64_t size = 0;                // the largest, if it is made again and again
  std::optional<uint32_t> made_at;  // index into ProgramReport::places
};

// Means of the steady steps of one process.
struct Steps {
  uint64_t count = 0;
  std::string found_by;  // optimizer, nvtx, graph or period
  double launches = 0;
  Figure dram_read;
  Figure dram_write;
  Figure gpu_ns;
  Figure wall_ns;
  Figure peak_fraction;
  std::map<std::string, double> bytes_by_role;  // with `not_placed`
  std::map<size_t, double> site_launches;       // by index into ProgramReport::sites

  // Read and written, as far as they are known.
  double bytes() const { return dram_read.value.value_or(0) + dram_write.value.value_or(0); }
  bool waits_for_host() const { return wall_ns.value && gpu_ns.value < 0.8 * *wall_ns.value; }
  // How much of a site's launches are in one step.
  double share_of(size_t index, const Site& site) const {
    const auto found = site_launches.find(index);
    return found != site_launches.end() ? found->second / static_cast<double>(site.launches) : 0;
  }
};

// Bytes that need not move. All its figures are estimates.
struct Opportunity {
  // One tensor's way from the launch that wrote it to one that read it. An end outside the list is absent.
  struct Edge {
    std::optional<size_t> from;  // indexes into `launches`
    std::optional<size_t> to;
    std::optional<uint32_t> tensor;
    double bytes = 0;  // that reach DRAM in one launch
    bool is_saved = false;
  };

  std::string id;
  std::string text;
  std::string next_step;
  std::vector<std::string> lines;
  std::vector<std::string> modules;
  std::set<size_t> entries;  // as in Sums
  std::set<uint32_t> tensors;
  double step_bytes = 0;
  std::optional<double> step_ns;  // absent where fewer bytes would not shorten the step
  bool is_finding = false;
  // Of the first place in the step where it holds.
  std::vector<size_t> launches;  // indexes into ProgramReport::sites
  std::vector<Edge> edges;
};

struct ProgramReport {
  std::vector<Frame> frames;
  std::vector<Place> places;
  std::vector<Site> sites;
  std::vector<ScopeRow> scopes;    // by kind, and then most bytes first
  std::vector<TensorRow> tensors;  // most bytes first
  std::optional<Steps> steps;
  bool has_dataflow = false;
  std::vector<Opportunity> opportunities;  // best first
  Sources sources;

  // What a step would move with every opportunity taken.
  double step_floor() const;
  // Trimmed; empty if it is not known.
  std::string source_at(const std::string& file, int line) const;
};

// `index` is as in Sums.
const KernelReport& entry_at(const Report& report, size_t index);

// Whether a launch of this entry, with these bytes in this time, would be faster with fewer.
bool follows_its_bytes(const KernelReport& entry, double bytes, double nanoseconds, const Report& report);

// With its share of the total's noise, and absent if the total is.
Figure part_of(const Figure& total, double bytes, Basis basis);
// Of a step or a selection, and absent if much of it was never counted.
Traffic traffic_in(const Sums& sums, const Traffic& whole);

// "h.*.mlp" for "h.11.mlp", wherever in the text it stands.
std::string fold_layers(const std::string& name);

}  // namespace dramlens::report
