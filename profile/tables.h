// Each table's name, key and columns, stated once for the writer and the reader.
// To add a table or a column, give it the next profile_format as its `since`. Older files then read as its default.
#pragma once

#include "profile/profile.h"

namespace dramlens {

constexpr int profile_application_id = 0x44524d4c;  // "DRML"

// One counter of a Measurement.
struct SeriesRow {
  Id observation = 0;
  Role role = Role::live;
  Id window = 0;
  std::string_view counter;  // when read, it lasts until the next row
  Series series;
};

// The sum of the digests of one table's rows.
struct Checksum {
  std::string table;
  uint64_t sum = 0;
};

// The first format that has a table or a column.
struct Since {
  int format = 1;
};

template <class Row>
struct Table;

template <>
struct Table<Process> {
  static constexpr const char* name = "process";
  static constexpr const char* key = "pid";
  static constexpr Since since{1};
  static void columns(auto& row, auto&& column) {
    column("tool_version", row.tool_version);
    column("mode", row.mode);
    column("source", row.source);
    column("run_id", row.run_id);
    column("job", row.job);
    column("host", row.host);
    column("pid", row.pid);
    column("rank", row.rank);
    column("world_size", row.world_size);
    column("profiled_ranks", row.profiled_ranks);
    column("command", row.command);
    column("settings", row.settings);
    column("driver_version", row.driver_version);
    column("cuda_version", row.cuda_version);
    column("cupti_version", row.cupti_version);
    column("start_unix_ns", row.start_unix_ns);
    column("duration_ns", row.duration_ns);
    column("complete", row.complete);
  }
};

template <>
struct Table<Device> {
  static constexpr const char* name = "device";
  static constexpr const char* key = "id";
  static constexpr Since since{1};
  static void columns(auto& row, auto&& column) {
    column("id", row.id);
    column("ordinal", row.ordinal);
    column("name", row.name);
    column("chip", row.chip);
    column("uuid", row.uuid);
    column("pci_address", row.pci_address);
    column("compute_major", row.compute_major);
    column("compute_minor", row.compute_minor);
    column("sm_count", row.sm_count);
    column("sm_clock_khz", row.sm_clock_khz);
    column("memory_clock_khz", row.memory_clock_khz);
    column("memory_bus_bits", row.memory_bus_bits);
    column("memory_bytes", row.memory_bytes);
    column("l2_bytes", row.l2_bytes);
    column("l2_partitions", row.l2_partitions);
    column("max_persisting_bytes", row.max_persisting_bytes);
    column("max_window_bytes", row.max_window_bytes);
    column("ecc", row.ecc);
    column("display", row.display);
    column("other_processes", row.other_processes);
    column("visible_uuids", row.visible_uuids);
  }
};

template <>
struct Table<Shape> {
  static constexpr const char* name = "shape";
  static constexpr const char* key = "id";
  static constexpr Since since{1};
  static void columns(auto& row, auto&& column) {
    column("id", row.id);
    column("device", row.device);
    column("kind", row.kind);
    column("name", row.name);
    column("grid_x", row.grid[0]);
    column("grid_y", row.grid[1]);
    column("grid_z", row.grid[2]);
    column("block_x", row.block[0]);
    column("block_y", row.block[1]);
    column("block_z", row.block[2]);
    column("shared_bytes", row.shared_bytes);
    column("registers", row.registers);
    column("local_bytes", row.local_bytes);
    column("arguments", row.arguments);
    column("copy_bytes", row.copy_bytes);
    column("graph", row.graph);
    column("call_site", row.call_site);
    column("unstudied_reason", row.unstudied_reason);
    column("expected_read", row.expected_read);
    column("expected_write", row.expected_write);
    column("persisting_window_bytes", row.persisting_window_bytes);
    column("persisting_limit_bytes", row.persisting_limit_bytes);
    column("scope", row.scope, Since{2});
    column("namesake", row.namesake, Since{2});
    column("unseen_kernels", row.unseen_kernels, Since{2});
    column("compiled_for", row.compiled_for, Since{2});
  }
};

template <>
struct Table<NvtxPath> {
  static constexpr const char* name = "nvtx_path";
  static constexpr const char* key = "id";
  static constexpr Since since{1};
  static void columns(auto& row, auto&& column) {
    column("id", row.id);
    column("path", row.path);
    column("fresh_from", row.fresh_from, Since{2});
  }
};

template <>
struct Table<Tally> {
  static constexpr const char* name = "tally";
  static constexpr const char* key = "shape, nvtx, scope";
  static constexpr Since since{1};
  static void columns(auto& row, auto&& column) {
    column("shape", row.shape);
    column("nvtx", row.nvtx);
    column("scope", row.scope, Since{2});
    column("launches", row.launches);
    column("untimed", row.untimed);
    column("total_ns", row.total_ns);
    column("min_ns", row.min_ns);
    column("max_ns", row.max_ns);
    column("counted", row.counted, Since{2});
    column("disturbed", row.is_disturbed, Since{2});
    column("dram_read", row.dram_read, Since{2});
    column("dram_write", row.dram_write, Since{2});
    column("stored", row.stored, Since{2});
    column("routine", row.routine, Since{2});
    column("routine_ns", row.routine_ns, Since{2});
  }
};

template <>
struct Table<Launch> {
  static constexpr const char* name = "launch";
  static constexpr const char* key = "";
  static constexpr Since since{1};
  static void columns(auto& row, auto&& column) {
    column("shape", row.shape);
    column("nvtx", row.nvtx);
    column("stream", row.stream);
    column("start_ns", row.start_ns);
    column("duration_ns", row.duration_ns);
    column("sequence", row.sequence, Since{2});
    column("scope", row.scope, Since{2});
    column("in_range", row.is_in_range, Since{2});
  }
};

template <>
struct Table<Bucket> {
  static constexpr const char* name = "bucket";
  static constexpr const char* key = "";
  static constexpr Since since{1};
  static void columns(auto& row, auto&& column) {
    column("device", row.device);
    column("start_ns", row.start_ns);
    column("duration_ns", row.duration_ns);
    column("sampled", row.sampled);
    column("launches", row.launches);
    column("dram_read", row.dram_read);
    column("dram_write", row.dram_write);
    column("pcie_read", row.pcie_read);
    column("pcie_write", row.pcie_write);
  }
};

template <>
struct Table<Observation> {
  static constexpr const char* name = "observation";
  static constexpr const char* key = "id";
  static constexpr Since since{1};
  static void columns(auto& row, auto&& column) {
    column("id", row.id);
    column("device", row.device);
    column("shape", row.shape);
    column("method", row.method);
    column("reason", row.reason);
    column("changed_bytes", row.changed_bytes);
  }
};

template <>
struct Table<Window> {
  static constexpr const char* name = "memory_window";
  static constexpr const char* key = "id";
  static constexpr Since since{1};
  static void columns(auto& row, auto&& column) {
    column("id", row.id);
    column("observation", row.observation);
    column("argument", row.argument);
    column("argument_offset", row.argument_offset);
    column("name", row.name);
    column("address", row.address);
    column("bytes", row.bytes);
    column("compressible", row.compressible);
    column("shares_page", row.shares_page);
    column("changed_bytes", row.changed_bytes);
    column("scope", row.scope, Since{2});
  }
};

template <>
struct Table<SeriesRow> {
  static constexpr const char* name = "series";
  static constexpr const char* key = "observation, role, memory_window, counter";
  static constexpr Since since{1};
  static void columns(auto& row, auto&& column) {
    column("observation", row.observation);
    column("role", row.role);
    column("memory_window", row.window);
    column("counter", row.counter);
    column("count", row.series.count);
    column("sum", row.series.sum);
    column("min", row.series.min);
    column("max", row.series.max);
    column("samples", row.series.samples);
  }
};

template <>
struct Table<Notice> {
  static constexpr const char* name = "notice";
  static constexpr const char* key = "id, text";
  static constexpr Since since{1};
  static void columns(auto& row, auto&& column) {
    column("id", row.id);
    column("text", row.text);
  }
};

template <>
struct Table<CodeFile> {
  static constexpr const char* name = "code_file";
  static constexpr const char* key = "id";
  static constexpr Since since{2};
  static void columns(auto& row, auto&& column) {
    column("id", row.id);
    column("path", row.path);
    column("identity", row.identity);
  }
};

template <>
struct Table<Scope> {
  static constexpr const char* name = "scope";
  static constexpr const char* key = "id";
  static constexpr Since since{2};
  static void columns(auto& row, auto&& column) {
    column("id", row.id);
    column("parent", row.parent);
    column("kind", row.kind);
    column("code_file", row.file);
    column("address", row.offset);
    column("name", row.name);
  }
};

template <>
struct Table<AllocationSpan> {
  static constexpr const char* name = "allocation";
  static constexpr const char* key = "id";
  static constexpr Since since{2};
  static void columns(auto& row, auto&& column) {
    column("id", row.id);
    column("address", row.address);
    column("bytes", row.bytes);
    column("name", row.name);
    column("scope", row.scope);
    column("birth_ns", row.birth_ns);
    column("death_ns", row.death_ns);
    column("pooled", row.is_pooled);
    column("role", row.role);
  }
};

template <>
struct Table<ModuleName> {
  static constexpr const char* name = "module_name";
  static constexpr const char* key = "address";
  static constexpr Since since{2};
  static void columns(auto& row, auto&& column) {
    column("address", row.address);
    column("path", row.path);
    column("root", row.root);
  }
};

template <>
struct Table<Access> {
  static constexpr const char* name = "access";
  static constexpr const char* key = "";
  static constexpr Since since{2};
  static void columns(auto& row, auto&& column) {
    column("sequence", row.sequence);
    column("shape", row.shape);
    column("scope", row.scope);
    column("argument_offset", row.argument_offset);
    column("allocation", row.allocation);
    column("position", row.position);
    column("first", row.is_first);
  }
};

template <>
struct Table<PatchedLaunch> {
  static constexpr const char* name = "patched_launch";
  static constexpr const char* key = "observation";
  static constexpr Since since{2};
  static void columns(auto& row, auto&& column) {
    column("observation", row.observation);
    column("launches", row.launches);
    column("requested_read", row.requested_read);
    column("requested_write", row.requested_write);
    column("sector_read", row.sector_read);
    column("sector_write", row.sector_write);
    column("all_footprints", row.has_all_footprints);
    column("all_instructions", row.has_all_instructions);
    column("tensor_maps", row.uses_tensor_maps);
    column("textures", row.may_use_textures);
  }
};

template <>
struct Table<PatchedCall> {
  static constexpr const char* name = "patched_call";
  static constexpr const char* key = "sequence";
  static constexpr Since since{2};
  static void columns(auto& row, auto&& column) {
    column("sequence", row.sequence);
    column("observation", row.observation);
    column("ordinal", row.ordinal);
  }
};

template <>
struct Table<Footprint> {
  static constexpr const char* name = "footprint";
  static constexpr const char* key = "";
  static constexpr Since since{2};
  static void columns(auto& row, auto&& column) {
    column("observation", row.observation);
    column("memory_window", row.window);
    column("source", row.source);
    column("remote", row.is_remote);
    column("read", row.read);
    column("written", row.written);
  }
};

template <>
struct Table<Instruction> {
  static constexpr const char* name = "instruction";
  static constexpr const char* key = "";
  static constexpr Since since{2};
  static void columns(auto& row, auto&& column) {
    column("observation", row.observation);
    column("line_table", row.line_table);
    column("address", row.address);
    column("reads", row.reads);
    column("writes", row.writes);
    column("width", row.width);
    column("requested", row.requested);
    column("sector_bytes", row.sector_bytes);
    column("pattern", row.pattern);
    column("distance", row.distance);
    column("memory_window", row.window);
  }
};

template <>
struct Table<LineTable> {
  static constexpr const char* name = "line_table";
  static constexpr const char* key = "id";
  static constexpr Since since{2};
  static void columns(auto& row, auto&& column) {
    column("id", row.id);
    column("dwarf", row.dwarf);
  }
};

template <>
struct Table<Checksum> {
  static constexpr const char* name = "checksum";
  static constexpr const char* key = "table_name";
  static constexpr Since since{2};
  static void columns(auto& row, auto&& column) {
    column("table_name", row.table);
    column("sum", row.sum);
  }
};

// Calls `visit` on each list that is stored row for row. The process, measurements and checksums are not.
void for_each_list(auto& profile, auto&& visit) {
  visit(profile.devices);
  visit(profile.shapes);
  visit(profile.nvtx_paths);
  visit(profile.tallies);
  visit(profile.launches);
  visit(profile.buckets);
  visit(profile.observations);
  visit(profile.windows);
  visit(profile.notices);
  visit(profile.code_files);
  visit(profile.scopes);
  visit(profile.allocations);
  visit(profile.module_names);
  visit(profile.accesses);
  visit(profile.patched_launches);
  visit(profile.patched_calls);
  visit(profile.footprints);
  visit(profile.instructions);
  visit(profile.line_tables);
}

}  // namespace dramlens
