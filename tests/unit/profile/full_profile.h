// A synthetic profile in which every field has a value of its own, and a file to keep it in.
#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>
#include <sstream>

#include "profile/counters.h"
#include "profile/database.h"
#include "profile/profile_file.h"

namespace dramlens {

inline Measurement measurement_of(Id observation, Role role, Id window, double first_value) {
  using namespace counter;
  Measurement measurement{observation, role, window, {}};
  for (const Counter& each : {dram_read, dram_write, duration, l2_reads, l2_writes, tagged_reads, tagged_writes}) {
    for (const double more : {0.1, 1e6 / 3}) measurement.counters[each.name].add(++first_value + more, 2);
  }
  return measurement;
}

inline Profile full_profile() {
  return {
      .process = {"9.8.7",
                  "explain",
                  "synthetic",
                  "run",
                  "job",
                  "host",
                  4242,
                  1,
                  4,
                  {1, 3},
                  "./app -x",
                  "-k add",
                  "580.1",
                  "13.0",
                  "130001",
                  1'700'000'000'123'456'789,
                  5'000'000'000,
                  true},
      .devices = {{1,
                   2,
                   "Synthetic GPU",
                   "XX100",
                   "GPU-1",
                   "0000:01:00.0",
                   9,
                   3,
                   132,
                   1'980'000,
                   2'619'000,
                   5120,
                   80LL << 30,
                   50 << 20,
                   4,
                   30 << 20,
                   128 << 20,
                   true,
                   false,
                   {"7 other", "8 more"},
                   {"GPU-1", ""}}},
      .shapes = {{.id = 1, .device = 1, .kind = WorkKind::graph, .name = "graph 1"},
                 {2,
                  1,
                  WorkKind::kernel,
                  "_Z3addPf",
                  {11, 12, 13},
                  {14, 15, 16},
                  17,
                  18,
                  19,
                  UINT64_MAX - 1,
                  20,
                  1,
                  "main (app)",
                  "no reason",
                  21.5,
                  0.0,
                  22,
                  23,
                  2,
                  24,
                  {},
                  {"BLOCK=128", "num_warps=4"}},
                 {.id = 3, .device = 1, .kind = WorkKind::memset, .name = "memset", .copy_bytes = 1ULL << 33U}},
      .nvtx_paths = {{1, "step/domain@forward", 5}},
      .tallies = {{1, 0, 1, 1, 0, 0, 0},
                  {2, 1, 30, 3, 310'000, 3200, 33'000, 2, 11, true, 12.5, 13.5, 14.5},
                  {3, 0, 4, 0, 8000, 1500, 2500}},
      .launches = {{2, 1, 7, 4'000'000'000, 3200, 9, 2, true}, {3, 0, 8, -5, 1500}},
      .buckets = {{1, 1'000'000, 2'000'000, true, 40, 41.5, 42.5, 43.5, 44.5}},
      .observations = {{1, 1, 0, Method::replay, "a calibration", std::nullopt},
                       {2, 1, 2, Method::replay, "a study", 50.5},
                       {3, 1, 2, Method::live, "", std::nullopt}},
      .windows = {{1, 2, 3, 24, "weights", 0xffff'8000'0000'1000, 8192, true, false, 60.5, 1}},
      .measurements = {measurement_of(1, Role::cold, 0, 10), measurement_of(2, Role::cold, 0, 9e5),
                       measurement_of(2, Role::drain, 0, 2e5), measurement_of(2, Role::tagged, 1, 3e5),
                       measurement_of(3, Role::live, 0, 9e5)},
      .notices = {{"overlap", "some launches overlapped."}},
      .code_files = {{1, "/opt/app", "0a1b"}},
      .scopes = {{1, 0, ScopeKind::native_frame, 1, 0x1234}, {2, 1, ScopeKind::python_frame, 1, 0x5678, "Net.forward"}},
      .allocations = {{1, 0xffff'8000'0000'1000, 70, "table", 2, 71, 72, true, TensorRole::gradient}},
      .module_names = {{0x7f00'0000'1000, "h.0.mlp", 0x7f00'0000'2000}},
      .accesses = {{73, 1, 2, 8, 1, 64, true}},
      .patched_launches = {{2, 3, 74, 75, 76, 77, false, false, true, true}},
      .patched_calls = {{82, 2, 83}},
      .footprints = {{2, 1, FootprintSource::tensor_map, true, 78, 79}},
      .instructions = {{2, 1, 0x1c'0000'0060, true, true, 4, 80, 81, AccessPattern::strided, -32, 1}},
      .line_tables = {{1, {std::byte{0xff}, std::byte{0}, std::byte{10}}}}};
}

class ProfileFile : public testing::Test {
 protected:
  void SetUp() override { std::filesystem::create_directories(folder); }
  void TearDown() override { std::filesystem::remove_all(folder); }

  void write(const Profile& profile) const {
    std::filesystem::remove(file);
    ProfileWriter(file).commit(profile);
  }
  void edit(const std::string& sql) const {
    Database(file, Database::Access::read_write).execute("PRAGMA synchronous = OFF; " + sql);
  }
  void write_bytes(const std::string& bytes) const {
    std::filesystem::remove(file);
    std::ofstream(file, std::ios::binary) << bytes;
  }
  static std::string bytes_in(const std::filesystem::path& path) {
    return (std::ostringstream() << std::ifstream(path, std::ios::binary).rdbuf()).str();
  }

  // The first column of each row.
  std::vector<std::string> query(const std::string& sql) const {
    Database database(file, Database::Access::read_only);
    std::vector<std::string> values;
    for (Statement rows(database, sql); rows.step();) values.emplace_back(rows.text(0));
    return values;
  }
  std::vector<std::string> tables() const { return query("SELECT name FROM sqlite_master WHERE type = 'table'"); }
  std::vector<std::string> columns(const std::string& table) const {
    return query("SELECT name FROM pragma_table_info('" + table + "')");
  }

  const std::filesystem::path folder = testing::TempDir() + "dramlens-profile-" + std::to_string(getpid());
  std::filesystem::path file = folder / "synthetic.dramlens";
};

}  // namespace dramlens
