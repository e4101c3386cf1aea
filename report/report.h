// The explained run: what analysis produces and every renderer consumes. Bytes are means per launch, net of the
// calibrated floor, unless a name says total. Text here is raw: renderers escape it.
#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "profile/profile.h"
#include "report/cause.h"
#include "report/figure.h"
#include "report/patched.h"

namespace dramlens::report {

// The lowest and highest of the raw readings behind a figure, floor included.
struct Spread {
  uint64_t samples = 0;
  double low = 0;
  double high = 0;
};

struct Traffic {
  Figure dram_read;
  Figure dram_write;
  Spread read_spread;
  Spread write_spread;
  std::string caveat;   // why these figures deserve less trust, if they do
  Figure dram_unsplit;  // known only where reads or writes are not

  Figure dram_total() const { return both_ways(dram_read, dram_write, dram_unsplit); }
};

struct LedgerLine {
  Cause cause = Cause::remainder;
  double bytes = 0;
  Basis basis = Basis::measured;
};

// The SMs' reads that missed L2, counted in two independent ways.
struct MissCounts {
  double by_lookups = 0;
  double by_fills = 0;  // what L2 took from DRAM, less the ledger's other lines
  bool uses_fills = false;

  double gap() const { return by_lookups - by_fills; }
};

// Signed lines; the last is the remainder. Empty when the figure that they lead to is unknown.
struct Ledger {
  std::vector<LedgerLine> read;
  std::vector<LedgerLine> write;
  std::string partial;  // which lines are missing and why
  std::set<Cause> uncounted_reads;
  std::set<Cause> uncounted_writes;
  std::optional<MissCounts> miss_counts;

  // Nothing if the cause was not counted. One that was counted and moved no bytes has no line.
  std::optional<double> read_line(Cause cause) const { return bytes_in(read, uncounted_reads, cause); }
  std::optional<double> write_line(Cause cause) const { return bytes_in(write, uncounted_writes, cause); }

 private:
  static std::optional<double> bytes_in(const std::vector<LedgerLine>& lines, const std::set<Cause>& uncounted,
                                        Cause cause) {
    if (lines.empty() || uncounted.contains(cause)) return std::nullopt;
    const auto line = std::ranges::find(lines, cause, &LedgerLine::cause);
    return line != lines.end() ? line->bytes : 0;
  }
};

struct ClientTraffic {
  std::string client;  // sm, constant-cache, ecc, copy-engine, earlier-work, other
  std::optional<double> dram_read;
  std::optional<double> dram_write;
  Basis basis = Basis::derived;
  std::string note;
};

struct BufferTraffic {
  std::optional<uint32_t> argument;  // none for the row named "unattributed"
  std::string name;
  std::optional<double> l2_read;
  std::optional<double> l2_write;
  std::optional<double> dram_read;
  Basis basis = Basis::measured;
  std::string note;
  uint32_t pointer = 0;  // which of a struct argument's pointers, from 1; 0 if the argument has only one
};

struct Finding {
  std::string id;
  std::string text;              // what happened, with numbers
  std::string next_step;         // what to try, or why nothing needs doing
  bool actionable = false;       // tells the programmer to change something
  double total_bytes = 0;        // at stake over the whole run
  std::optional<size_t> kernel;  // index into Report::kernels
};

// Bytes between the levels of the memory system in a cold launch.
struct Flow {
  Figure sm_read;  // L1 to the threads
  Figure sm_write;
  Figure l2_read;  // L2 to L1
  Figure l2_write;
};

struct Throughput {
  Figure bytes_per_second;  // DRAM reads and writes
  Figure peak_fraction;
  Figure flops;  // a launch, tensor cores included
  Figure tensor_flops;
  Figure flops_per_second;
  Figure bytes_per_flop;
  Figure arithmetic_fraction;  // of the peak of its busiest kind of arithmetic
};

// What keeps a kernel from running faster.
struct Bottleneck {
  std::string id;  // as docs/findings.md lists them; empty if nothing can be said
  std::string text;
};

struct NvtxShare {
  std::string path;  // empty outside every range
  uint64_t launches = 0;
  int64_t total_ns = 0;
};

struct RankShare {
  size_t process = 0;  // index into Report::processes
  std::optional<int> rank;
  uint64_t launches = 0;
  int64_t total_ns = 0;
  std::optional<double> dram_read;  // cold where known, else live
  std::optional<double> dram_write;
  bool has_ledger = false;
  bool outlier = false;
};

struct RawCounter {
  std::string name;
  std::string role;  // live, cold, drain or warm
  double value = 0;  // the mean, floor included
  Spread spread;
};

inline bool is_transfer(WorkKind kind) {
  return kind != WorkKind::kernel && kind != WorkKind::graph;
}

struct KernelReport {
  WorkKind kind = WorkKind::kernel;
  std::string name;      // demangled
  std::string variant;   // tells apart entries of one name: "BLOCK=128", "1 of 2"
  std::string graph;     // for a graph's node: the name of that graph's entry
  std::string gpu;       // the label of its GPU model, in a run that has several
  size_t gpu_model = 0;  // index into Report::gpu_models
  Dim3 grid{};
  Dim3 block{};
  uint32_t shared_bytes = 0;
  uint32_t registers = 0;
  uint32_t local_bytes = 0;
  uint64_t copy_bytes = 0;  // of a copy or memset; 0 if its entry has several sizes
  std::string call_site;
  std::vector<std::string> unseen_kernels;  // they run as part of it, and have no entries
  std::optional<size_t> series;             // the index of its series's first entry
  bool is_autotuners_trial = false;         // nothing else launched it; such entries come last

  uint64_t launches = 0;
  uint64_t counted_launches = 0;  // those behind `live`
  int64_t total_ns = 0;
  bool is_time_estimated = false;
  int64_t min_ns = 0;
  int64_t max_ns = 0;
  std::vector<NvtxShare> nvtx;
  std::vector<RankShare> ranks;

  Traffic live;
  Traffic cold;
  Traffic warm;
  Figure deferred_write;  // found by the drain after a cold launch
  Figure total_read;      // over all launches: live where that is undisturbed, else cold
  Figure total_write;
  Figure total_unsplit;                         // known only where one of those two is not
  std::optional<double> total_write_by_others;  // written back during a copy or memset, and not in total_write
  bool is_total_after_flushes = false;          // in `explain`, no launch was counted in the program's own cache
  bool is_withheld = false;                     // its bytes were counted, but cannot be true
  std::string study_method = "none";            // replay, in-place, patched or none
  std::string study_reason;

  Ledger ledger;        // from what the threads asked for to `cold`
  Ledger cold_to_live;  // from `cold` to `live`
  Flow flow;
  Throughput throughput;
  Bottleneck bottleneck;
  std::vector<ClientTraffic> clients;  // of a cold launch, deferred writes included; of a live one without a study
  std::vector<BufferTraffic> buffers;
  std::vector<Finding> findings;
  std::vector<std::string> explanation;  // paragraphs
  std::vector<RawCounter> counters;
  std::optional<Patched> patched;

  Figure total_dram() const { return both_ways(total_read, total_write, total_unsplit); }
  // As far as they are known.
  double total_bytes() const {
    return total_unsplit.value.value_or(total_read.value.value_or(0) + total_write.value.value_or(0));
  }
};

// GPUs on which one launch moves the same bytes. No UUID is in it, so the ranks of a job merge.
struct GpuModel {
  std::string name;
  int64_t l2_bytes = 0;
  bool ecc = false;

  auto operator<=>(const GpuModel&) const = default;
};

struct GpuModelReport {
  GpuModel model;
  std::string label;  // tells it from the run's other models
  Figure peak_bytes_per_second;
  Figure peak_flops_per_second;  // FP32, without tensor cores
};

struct ProcessReport {
  Process process;
  std::vector<Device> devices;
};

struct TimelinePoint {
  int64_t start_ns = 0;  // from the start of the earliest process
  int64_t duration_ns = 0;
  double dram_read = 0;  // totals in this stretch
  double dram_write = 0;
  std::optional<double> pcie_read;
  std::optional<double> pcie_write;
};

// A single launch, for traces. Long runs keep only their first ones.
struct LaunchEvent {
  uint32_t kernel = 0;   // index into Report::kernels
  uint32_t process = 0;  // index into Report::processes
  uint32_t stream = 0;
  int64_t start_ns = 0;  // from the start of the earliest process
  int64_t duration_ns = 0;
  std::optional<uint32_t> place;  // index into ProgramReport::places
};

// An entry that the verdict names.
struct Mention {
  std::string text;   // as it stands between backquotes
  size_t kernel = 0;  // index into Report::kernels
};

struct ProgramReport;

struct Report {
  bool complete = true;
  std::vector<std::string> verdict;  // a few sentences for the first screen
  std::vector<Mention> mentions;
  std::vector<Notice> notices;    // what limited the recording or this report
  std::vector<Finding> findings;  // of the run and of every kernel: actionable first, then by bytes at stake
  std::vector<ProcessReport> processes;
  std::vector<GpuModelReport> gpu_models;
  std::vector<int> missing_ranks;
  std::vector<KernelReport> kernels;    // kernels and whole graphs, most total DRAM bytes first
  std::vector<KernelReport> transfers;  // copies and memsets
  std::vector<ClientTraffic> clients;   // totals over the run
  Figure total_read;
  Figure total_write;
  Figure total_unsplit;                         // known only where one of those two is not
  std::optional<double> total_write_by_others;  // the part of total_write that is the transfers' figure of that name
  std::string totals_omit;                      // the work that those two lack, if it matters
  Figure background_bytes_per_second;
  Figure peak_bytes_per_second;  // of the run's GPU model, if it has only one
  Figure peak_flops_per_second;
  std::vector<TimelinePoint> timeline;
  Basis timeline_basis = Basis::estimated;
  std::optional<double> read_outside_timeline;  // the rest of the totals
  std::optional<double> written_outside_timeline;
  std::vector<LaunchEvent> events;
  std::shared_ptr<const ProgramReport> program;  // null if the profiles have no scopes

  Figure total_dram() const { return both_ways(total_read, total_write, total_unsplit); }
  // As far as they are known.
  double total_bytes() const {
    return total_unsplit.value.value_or(total_read.value.value_or(0) + total_write.value.value_or(0));
  }
};

}  // namespace dramlens::report
