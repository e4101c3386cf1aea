// What one process recorded: the contract between recording and reporting. docs/profile-format.md has the file.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "profile/by_counter.h"

namespace dramlens {

// Ids are 1, 2, 3... within a profile. 0 refers to nothing.
using Id = uint32_t;
using Dim3 = std::array<uint32_t, 3>;

struct Process {
  std::string tool_version;
  std::string mode;    // explain, live, cold, sample, instrument, or import
  std::string source;  // for an import: "ncu" or "nvprof"
  std::string run_id;  // shared by the processes of one run
  std::string job;     // the launcher's name for the job and step
  std::string host;
  int64_t pid = 0;
  std::optional<int> rank;
  std::optional<int> world_size;
  std::vector<int> profiled_ranks;  // empty means all
  std::string command;
  std::string settings;  // the options in force, as they would be typed
  std::string driver_version;
  std::string cuda_version;
  std::string cupti_version;
  int64_t start_unix_ns = 0;  // every other time in the profile counts from here
  int64_t duration_ns = 0;
  bool complete = false;  // false until the recording ends in order

  // Work that is not in the profile may then have run between any two of its launches.
  bool has_filter() const {
    return settings.find("--kernel-name") != std::string::npos || settings.find("--nvtx-") != std::string::npos;
  }
};

// Zero or empty means unknown.
struct Device {
  Id id = 0;
  int ordinal = 0;
  std::string name;
  std::string chip;
  std::string uuid;
  std::string pci_address;
  int compute_major = 0;
  int compute_minor = 0;
  int sm_count = 0;
  int sm_clock_khz = 0;
  int memory_clock_khz = 0;
  int memory_bus_bits = 0;
  int64_t memory_bytes = 0;
  int64_t l2_bytes = 0;
  int l2_partitions = 0;
  int64_t max_persisting_bytes = 0;
  int64_t max_window_bytes = 0;
  bool ecc = false;
  bool display = false;
  std::vector<std::string> other_processes;  // "pid name" of others seen on this GPU
  std::vector<std::string> visible_uuids;    // every GPU that the process could have chosen
};

// A file of host code: the program, one of its libraries, or a Python source.
struct CodeFile {
  Id id = 0;
  std::string path;
  std::string identity;  // as code_file_identity gives it
};

enum class ScopeKind {
  native_frame,
  python_frame,
  module,
  operation,  // a framework's operator
  backward,   // an autograd node; its parent is the scope of the forward operator
};

// A node in the tree of the places that calls come from. Its parent is the place around it, and has a lower id.
struct Scope {
  Id id = 0;
  Id parent = 0;
  ScopeKind kind = ScopeKind::native_frame;
  Id file = 0;  // for a frame
  // Inside a native frame's call instruction, as the file numbers its addresses; a Python line; a module's address.
  uint64_t offset = 0;
  std::string name;  // of a Python function, a module's class, an operator or an autograd node
};

// What a root module calls the module at an address.
struct ModuleName {
  uint64_t address = 0;
  std::string path;  // empty for the root itself
  uint64_t root = 0;
};

enum class TensorRole { unknown, parameter, buffer, gradient, optimizer_state };

// Memory that the program held for a time.
struct AllocationSpan {
  Id id = 0;
  uint64_t address = 0;
  uint64_t bytes = 0;
  std::string name;  // of a variable, an NVTX region or a parameter
  Id scope = 0;      // where it was allocated
  int64_t birth_ns = 0;
  std::optional<int64_t> death_ns;
  bool is_pooled = false;  // part of an allocation of the driver's; only CuPy tells of its death
  TensorRole role = TensorRole::unknown;
};

// One pointer of one launch, copy or memset. A copy's destination has argument offset 0, and its source 8.
struct Access {
  uint64_t sequence = 0;
  Id shape = 0;
  Id scope = 0;
  uint32_t argument_offset = 0;
  Id allocation = 0;
  uint64_t position = 0;  // within the allocation
  bool is_first = false;  // nothing on the GPU has used that allocation before
};

enum class WorkKind : uint8_t { kernel, graph, copy_to_device, copy_to_host, copy_on_device, copy_peer, memset };

// One kind of launch. Shapes that differ only in `arguments` are merged by the report when their traffic agrees.
struct Shape {
  Id id = 0;
  Id device = 0;
  WorkKind kind = WorkKind::kernel;
  std::string name;  // mangled, for a kernel
  Dim3 grid{};
  Dim3 block{};
  uint32_t shared_bytes = 0;
  uint32_t registers = 0;
  uint32_t local_bytes = 0;  // a thread
  uint64_t arguments = 0;    // hash of the arguments that are not pointers
  uint64_t copy_bytes = 0;   // for a copy or memset
  Id graph = 0;              // for a graph's node: the shape of that graph
  std::string call_site;     // if empty, the report makes it from `scope`
  std::string unstudied_reason;
  std::optional<double> expected_read;  // declared by the user
  std::optional<double> expected_write;
  uint64_t persisting_window_bytes = 0;  // the program's own window, times its hit ratio
  uint64_t persisting_limit_bytes = 0;
  Id scope = 0;           // of its first launch
  uint32_t namesake = 0;  // tells apart kernels of one name whose code differs
  // Mangled. They run as part of it and get no records: a kernel's children, or those in a graph's conditional nodes.
  std::vector<std::string> unseen_kernels;
  std::vector<std::string> compiled_for;  // a Triton kernel's constexprs, types and options: "BLOCK=128"
};

// A stack of NVTX ranges, outermost first, joined by '/'. A range outside the default domain is "domain@name".
struct NvtxPath {
  Id id = 0;
  std::string path;
  // For the first work in the innermost ranges: where in `path` those begin. So a path may have several rows.
  std::optional<uint32_t> fresh_from;
};

// Every launch of one shape inside one NVTX path and from one scope. The times cover the timed ones.
struct Tally {
  Id shape = 0;
  Id nvtx = 0;
  uint64_t launches = 0;
  uint64_t untimed = 0;  // of `launches`: still running at the end, or run while tracing was off
  int64_t total_ns = 0;
  int64_t min_ns = 0;
  int64_t max_ns = 0;
  Id scope = 0;
  // Sums over the launches that were counted, floor included. Disturbed ones count only until there is another.
  uint64_t counted = 0;
  bool is_disturbed = false;
  double dram_read = 0;
  double dram_write = 0;
  std::optional<double> stored;  // what the SMs sent to L2
  // Of `untimed`: those that a known step foretold, and their time if each lasted as long as the latest timed one.
  uint64_t routine = 0;
  int64_t routine_ns = 0;
};

struct Launch {
  Id shape = 0;
  Id nvtx = 0;
  uint32_t stream = 0;
  int64_t start_ns = 0;
  int64_t duration_ns = 0;
  uint64_t sequence = 0;  // of its call among the profiled ones, from 1; a graph's nodes share their graph's
  Id scope = 0;
  bool is_in_range = false;  // so the program was held up around it
};

// A stretch of the run. Sampled buckets hold all traffic; the others hold the launches past the cap on single ones.
struct Bucket {
  Id device = 0;
  int64_t start_ns = 0;
  int64_t duration_ns = 0;
  bool sampled = false;
  uint64_t launches = 0;
  double dram_read = 0;
  double dram_write = 0;
  std::optional<double> pcie_read;  // format 1 has 0 for unknown
  std::optional<double> pcie_write;
};

enum class Method { live, sampled, replay, in_place, imported, patched };

// Comparable measurements of one shape: a study, or the live launches whose traffic is alike.
// With shape 0 it is a calibration: the same method applied to an empty kernel.
struct Observation {
  Id id = 0;
  Id device = 0;
  Id shape = 0;
  Method method = Method::live;
  std::string reason;                   // why this method
  std::optional<double> changed_bytes;  // in sectors whose contents the launch changed
};

// Memory that a launch's arguments point to, or one tile of it. Tiles of a buffer share `argument_offset`.
struct Window {
  Id id = 0;
  Id observation = 0;
  uint32_t argument = 0;         // position, from 0
  uint32_t argument_offset = 0;  // of the pointer within all the arguments
  std::string name;              // NVTX's or a variable's; if empty, the report makes it from `scope`
  uint64_t address = 0;
  uint64_t bytes = 0;
  bool compressible = false;
  bool shares_page = false;  // another argument points into one of its pages
  std::optional<double> changed_bytes;
  Id scope = 0;  // where it was allocated
};

enum class Role {
  live,        // as the program ran it
  disturbed,   // the same, but a study had just changed the cache
  overlapped,  // shared its range, or its samples, with other work
  cold,        // after a flush
  drain,       // the sweep after a cold launch
  warm,        // right after a launch of itself
  tagged,      // cold, with an access-policy window over one Window
  prewarmed,   // cold, but for one Window read into L2 first
  persisted,   // after a launch with the program's own persisting window, and a flush
  idle,        // nothing ran
};

// The values of one counter. `samples` keeps the first few, in order.
struct Series {
  static constexpr size_t max_samples = 64;

  uint64_t count = 0;
  double sum = 0;
  double min = 0;
  double max = 0;
  std::vector<double> samples;

  void add(double value, uint64_t times = 1);
  double mean() const { return sum / static_cast<double>(count); }
};

struct Measurement {
  Id observation = 0;
  Role role = Role::live;
  Id window = 0;
  ByCounter<Series> counters;  // by CUPTI metric name, in that metric's unit
};

// What the patches saw of the launches of one observation, which all had these figures. Sectors are in bytes, and a
// sector counts once for each instruction of a warp that touches it.
struct PatchedLaunch {
  Id observation = 0;
  uint64_t launches = 1;
  uint64_t requested_read = 0;
  uint64_t requested_write = 0;
  uint64_t sector_read = 0;
  uint64_t sector_write = 0;
  bool has_all_footprints = true;  // these two are false if the log ran out of room
  bool has_all_instructions = true;
  bool uses_tensor_maps = false;
  bool may_use_textures = false;
};

// One of those launches.
struct PatchedCall {
  uint64_t sequence = 0;
  Id observation = 0;
  uint64_t ordinal = 0;  // among the launches of its shape, from 1
};

enum class FootprintSource {
  patch,
  tensor_map,  // the extent of a map, since patches do not see TMA
  tensor,      // likewise, but the map was not seen being made
};

// The distinct sectors, in bytes, that a patched launch touched in one Window, or with 0 outside them all.
struct Footprint {
  Id observation = 0;
  Id window = 0;
  FootprintSource source = FootprintSource::patch;
  bool is_remote = false;  // on the host or another GPU
  uint64_t read = 0;
  uint64_t written = 0;
};

// How the addresses of a warp's threads lie when they leave parts of their sectors unused.
enum class AccessPattern { none, strided, misaligned, short_runs, scattered };

// One instruction of a patched launch that touches global memory.
struct Instruction {
  Id observation = 0;
  Id line_table = 0;
  uint64_t address = 0;  // as that table numbers them; the low half is the offset in its function's section
  bool reads = false;
  bool writes = false;
  uint32_t width = 0;  // bytes a thread
  uint64_t requested = 0;
  uint64_t sector_bytes = 0;
  AccessPattern pattern = AccessPattern::none;  // behind most of the unused bytes
  int64_t distance = 0;                         // the stride, or the misalignment
  Id window = 0;                                // 0 unless all its addresses are in one
};

// A cubin's .debug_line section, relocated so that the code section numbered n starts at n << 32.
struct LineTable {
  Id id = 0;
  std::vector<std::byte> dwarf;
};

// Something that limited the recording, as the user was told.
struct Notice {
  std::string id;
  std::string text;
};

struct Profile {
  Process process;
  std::vector<Device> devices;
  std::vector<Shape> shapes;
  std::vector<NvtxPath> nvtx_paths;
  std::vector<Tally> tallies;
  std::vector<Launch> launches;
  std::vector<Bucket> buckets;
  std::vector<Observation> observations;
  std::vector<Window> windows;
  std::vector<Measurement> measurements;
  std::vector<Notice> notices;
  std::vector<CodeFile> code_files;
  std::vector<Scope> scopes;
  std::vector<AllocationSpan> allocations;
  std::vector<ModuleName> module_names;
  std::vector<Access> accesses;
  std::vector<PatchedLaunch> patched_launches;
  std::vector<PatchedCall> patched_calls;
  std::vector<Footprint> footprints;
  std::vector<Instruction> instructions;
  std::vector<LineTable> line_tables;
};

// The names used in files and reports: "copy-to-device", "in-place".
const char* to_string(WorkKind kind);
const char* to_string(Method method);
const char* to_string(Role role);
const char* to_string(ScopeKind kind);
const char* to_string(TensorRole role);
const char* to_string(FootprintSource source);
const char* to_string(AccessPattern pattern);

}  // namespace dramlens
