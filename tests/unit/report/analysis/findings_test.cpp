// Findings for cases that no recording has. The counts are synthetic, and follow from each case's sizes.
#include <gtest/gtest.h>

#include "tests/unit/report/analysis/synthetic_profile.h"

namespace dramlens::report {
namespace {

using namespace counter;

struct Accesses {
  double used = 0;     // by the threads, each way
  double sectors = 0;  // at L1 and L2
  double in_dram = 0;
  double local_loaded = 0;
  double local_stored = 0;
};

KernelReport copying(const Accesses& each_way, const Shape& shape = {.name = "copy"}) {
  SyntheticProfile profile;
  profile.study(profile.add_shape(shape), {{dram_read, each_way.in_dram},
                                           {dram_write, each_way.in_dram},
                                           {loaded, each_way.used},
                                           {l1_loads, each_way.sectors},
                                           {l1_load_hits, 0},
                                           {local_loads, each_way.local_loaded},
                                           {local_load_misses, 0},
                                           {l2_reads, each_way.sectors},
                                           {l2_read_misses, each_way.in_dram},
                                           {promoted, 0},
                                           {constant_misses, 0},
                                           {stored, each_way.used},
                                           {l1_stores, each_way.sectors},
                                           {local_stores, each_way.local_stored},
                                           {l2_writes, each_way.sectors + each_way.local_stored}});
  return analyze_profiles({profile}).kernels.at(0);
}

const Finding& finding_of(const KernelReport& kernel, const std::string& id) {
  return kernel.findings.at(std::ranges::find(kernel.findings, id, &Finding::id) - kernel.findings.begin());
}

TEST(Misaligned, FiveSectorsForFourAreToldOf) {
  constexpr double payload = 128 << 20;
  EXPECT_TRUE(contains(finding_of(copying({payload, 1.25 * payload, payload}), "misaligned").text,
                       "loads and stores touch five sectors for every four"));
  EXPECT_FALSE(has_id(copying({payload, payload, payload}).findings, "misaligned"));
  EXPECT_FALSE(has_id(copying({payload, 1.3 * payload, payload}).findings, "misaligned"));
  EXPECT_FALSE(has_id(copying({payload, 1.25 * payload, 1.25 * payload}).findings, "misaligned"))
      << "four fields of five are used, so DRAM moves the gaps too";
}

// 1 Mi threads store 1,024 B each to local memory.
bool is_told_of_a_copied_argument(const std::string& name, double loaded_by_each = 32) {
  constexpr double threads = 1 << 20;
  const KernelReport kernel = copying({4 * threads, 4 * threads, 4 * threads, loaded_by_each * threads, 1024 * threads},
                                      {.name = name, .grid = {4096, 1, 1}, .block = {256, 1, 1}, .local_bytes = 1024});
  return contains(finding_of(kernel, "local-memory").next_step, "__grid_constant__");
}

TEST(LocalMemory, ACopiedArgumentIsToldFromAPrivateArray) {
  EXPECT_TRUE(is_told_of_a_copied_argument("look_up(Table, int*)"));
  EXPECT_TRUE(is_told_of_a_copied_argument("void look_up<4>(int*, std::array<char*, 128ul>)"));
  EXPECT_FALSE(is_told_of_a_copied_argument("look_up(Table const*, unsigned long, Pair<int, float>*)"));
  EXPECT_FALSE(is_told_of_a_copied_argument("void look_up<Table>()"));
  EXPECT_FALSE(is_told_of_a_copied_argument("look_up(Table, int*)", 1024)) << "all of it is read back";
}

// The second of two pointers in one struct leads to a buffer that is read twice. L2 holds 52.4 MB.
KernelReport rereading(double buffer_bytes) {
  SyntheticProfile profile;
  const double all = 2 * buffer_bytes + 8 * mb;
  profile.study(profile.add_shape({.name = "reread"}), {{dram_read, all}, {dram_write, 0}, {l2_reads, all}});
  for (const auto& [size, read] : {std::pair(8 * mb, 8 * mb), {buffer_bytes, 2 * buffer_bytes}}) {
    const auto id = static_cast<Id>(profile.windows.size() + 1);
    profile.windows.push_back({.id = id, .observation = 1, .argument_offset = 8 * id, .bytes = uint64_t(size)});
    profile.measure(Role::tagged, {{tagged_reads, read}, {tagged_writes, 0}, {tagged_misses, read}});
    profile.measurements.back().window = id;
  }
  return analyze_profiles({profile}).kernels.at(0);
}

TEST(Rereads, OnlyABufferThatExceedsL2IsTooBigForIt) {
  const KernelReport large = rereading(96 * mb);
  EXPECT_EQ(finding_of(large, "l2-capacity").total_bytes, 10 * 96 * mb);
  EXPECT_FALSE(has_id(large.findings, "l2-eviction"));
  const KernelReport small = rereading(12.8 * mb);
  EXPECT_EQ(finding_of(small, "l2-eviction").total_bytes, 10 * 12.8 * mb);
  EXPECT_FALSE(has_id(small.findings, "l2-capacity"));
}

TEST(Rereads, SayWhichPointerOfAStructTheyMean) {
  EXPECT_TRUE(contains(finding_of(rereading(96 * mb), "l2-capacity").text, "of argument 0, pointer 2,"));
}

}  // namespace
}  // namespace dramlens::report
