// CUPTI's Host API knows each chip's counters and passes without a GPU.
#include "collectors/cupti/counter_sets.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "collectors/cupti/counter_plan.h"
#include "profile/legacy_metrics.h"
#include "record/study/counter_source.h"

namespace dramlens::collectors {
namespace {

using namespace counter;

bool holds(const MetricNames& names, const Counter& counter) {
  return std::ranges::any_of(names, [&](const std::string& name) { return counter.is(name); });
}

MetricNames all_of(const CounterSets& sets) {
  MetricNames names;
  for (const MetricNames& group : sets.groups) names.insert(names.end(), group.begin(), group.end());
  return names;
}

std::string problems_of(const CounterSets& sets) {
  std::string text;
  for (const Problem& problem : sets.problems) text += problem.id + ": " + problem.what() + "\n";
  return text;
}

// Every chip of a discrete GPU from Turing to Blackwell, as far as this CUPTI knows them.
std::vector<std::string> discrete_chips() {
  const std::vector<std::string> supported = supported_chips();
  std::vector<std::string> chips{"TU102", "TU104", "TU106", "TU116", "TU117", "GA100", "GA102", "GA103", "GA104",
                                 "GA106", "GA107", "AD102", "AD103", "AD104", "AD106", "AD107", "GH100", "GB100",
                                 "GB102", "GB110", "GB202", "GB203", "GB205", "GB206", "GB207"};
  std::erase_if(chips, [&](const std::string& chip) {
    return chip.starts_with("GB") && std::ranges::count(supported, chip) == 0;
  });
  return chips;
}

class Chip : public testing::TestWithParam<std::string> {};

TEST_P(Chip, HasAStudyWhoseFirstPassIsTheLiveSet) {
  const CounterSets sets = study_sets(GetParam(), {});
  ASSERT_GE(sets.groups.size(), 3U);
  EXPECT_EQ(problems_of(sets), "");
  MetricHost host(GetParam());
  // A study in place can use only counters that need no second pass.
  for (size_t group = 0; group < sets.groups.size(); ++group) {
    host.add_group(sets.groups[group]);
    EXPECT_EQ(host.passes(), group + 1);
  }
  EXPECT_LE(host.passes(), 16U);

  // Without these, launches cannot be told apart by size, and no replay is known to be safe.
  for (const Counter& counter : {dram_read, dram_write, duration, l2_reads, l2_writes, host_access}) {
    EXPECT_TRUE(holds(sets.groups.front(), counter)) << counter.name;
  }
  const MetricNames all = all_of(sets);
  EXPECT_EQ(holds(sets.groups.front(), peer_access), holds(all, peer_access));
  for (const Counter& counter : {loaded, stored, l1_loads, l1_load_hits, l1_stores, l2_read_misses, constant_misses,
                                 l2_usage[0], l1_usage[0], sm_usage[0], occupancy}) {
    EXPECT_TRUE(holds(all, counter)) << counter.name;
  }
  EXPECT_EQ(std::set(all.begin(), all.end()).size(), all.size());
  for (const MetricNames& group : sets.groups) {
    for (const std::string& name : group) EXPECT_EQ(patches_kernels(name), patches_kernels(group.front())) << name;
    EXPECT_FALSE(std::ranges::any_of(group, counts_a_window) && std::ranges::any_of(group, counts_in_sms)) << group[0];
  }
}

TEST_P(Chip, HasKnownPassesOnlyWherePackingFindsTheSame) {
  const std::optional<CounterSets> known = known_study_sets(GetParam());
  EXPECT_EQ(known.has_value(), GetParam() == "GH100" && cupti().has_all_counters());
  if (known) {
    EXPECT_EQ(known->groups, study_sets(GetParam(), {}).groups);
  }
}

TEST(WidePasses, EachSpareTurnIsAPassOfItsOwn) {
  const CounterPlan plan(study_sets("GH100", {}));
  std::vector<uint8_t> image = plan.wide_configuration();
  auto params = DRAMLENS_PARAMS(Profiler_Host_GetNumOfPasses);
  params.configImageSize = image.size();
  params.pConfigImage = image.data();
  check(cupti().cuptiProfilerHostGetNumOfPasses(&params));
  size_t turns = 0;
  for (const CounterPlan::Pass& pass : plan.passes) turns += 1 + pass.spare_turns;
  EXPECT_GT(turns, plan.passes.size());
  EXPECT_EQ(params.numOfPasses, turns);
}

TEST_P(Chip, CountsLiveInOnePass) {
  const CounterSets sets = single_pass_sets(GetParam(), {});
  ASSERT_EQ(sets.groups.size(), 1U);
  MetricHost host(GetParam());
  host.add_group(sets.groups[0]);
  EXPECT_EQ(host.passes(), 1U);
  EXPECT_TRUE(holds(sets.groups[0], dram_read) && holds(sets.groups[0], dram_write));
}

TEST_P(Chip, SamplesInOnePass) {
  const MetricNames names = sampling_set(GetParam());
  ASSERT_GE(names.size(), 2U);
  EXPECT_TRUE(dram_read.is(names[0]) && dram_write.is(names[1]));
  MetricHost host(GetParam(), CUPTI_PROFILER_TYPE_PM_SAMPLING);
  host.add_group(names);
  EXPECT_EQ(host.passes(), 1U);
}

INSTANTIATE_TEST_SUITE_P(Each, Chip, testing::ValuesIn(discrete_chips()), [](const auto& chip) { return chip.param; });

TEST(Metrics, EveryNameOfNvprofResolves) {
  for (const std::string& chip : discrete_chips()) {
    if (!chip.ends_with("00") && !chip.ends_with("02")) continue;
    const CounterSets sets = study_sets(chip, legacy_metric_names());
    EXPECT_EQ(problems_of(sets), "");
    const MetricNames all = all_of(sets);
    EXPECT_EQ(std::ranges::count(all, "smsp__inst_executed.sum"), 1) << chip;
    EXPECT_EQ(std::set(all.begin(), all.end()).size(), all.size()) << chip;
  }
}

TEST(Metrics, TheUsualNameOfADramCounterWorksOnAChipThatRenamedIt) {
  if (std::ranges::count(supported_chips(), "GB202") == 0) GTEST_SKIP() << "this CUPTI is older than GB202";
  const CounterSets sets = study_sets("GB202", {"dram__bytes_read.sum.per_second"});
  EXPECT_EQ(sets.groups[0][0], "dram__bytes_op_read.sum");
  EXPECT_EQ(std::ranges::count(all_of(sets), "dram__bytes_op_read.sum.per_second"), 1);
}

TEST(Arithmetic, BlackwellCountsEveryInstructionAndEveryKindOfTensorInput) {
  if (std::ranges::count(supported_chips(), "GB100") == 0) GTEST_SKIP() << "this CUPTI is older than GB100";
  const MetricNames all = all_of(study_sets("GB100", {}));
  for (const Counter& operation : operations) EXPECT_TRUE(holds(all, operation)) << operation.name;
  for (const char* input :
       {"op_utchmma_src_tf32_dst_fp32", "op_utchmma_src_fp16_dst_fp16", "op_utcqmma_src_fp4_fp6_fp8_dst_fp32"}) {
    for (const char* half : {"_sparsity_on.sum", "_sparsity_off.sum"}) {
      EXPECT_EQ(std::ranges::count(all, std::string(tensor_prefix) + input + half), 1) << input << half;
    }
  }
}

TEST(Metrics, ABareCounterMeansItsSum) {
  EXPECT_EQ(std::ranges::count(all_of(study_sets("GH100", {"sm__ctas_launched"})), "sm__ctas_launched.sum"), 1);
}

TEST(Metrics, AMisspeltOneIsLeftOutWithASuggestion) {
  const CounterSets sets = single_pass_sets("GH100", {"dram_bytes_raed.sum", "dram__bytes_read.summ", "flop_cuont_sp"});
  ASSERT_EQ(sets.problems.size(), 3U);
  const std::array meant{"dram__bytes_read.sum", "dram__bytes_read.sum", "flop_count_sp"};
  for (size_t i = 0; i < meant.size(); ++i) {
    const std::string text = sets.problems[i].what();
    EXPECT_NE(text.find(std::string("Did you mean ") + meant.at(i) + "?"), std::string::npos) << text;
  }
  EXPECT_EQ(sets.groups, single_pass_sets("GH100", {}).groups);
}

TEST(Metrics, OneThatNeedsAnotherPassIsLeftOutOfLiveCounting) {
  const CounterSets sets = single_pass_sets("GH100", {"flop_count_sp_fma"});
  ASSERT_EQ(sets.problems.size(), 1U);
  EXPECT_EQ(sets.problems[0].id, "metric-needs-passes");
  EXPECT_FALSE(std::ranges::any_of(sets.groups.at(0), patches_kernels));
}

TEST(Chips, OneWithoutDramCountersOrUnknownIsAProblem) {
  EXPECT_THROW(study_sets("GA10B", {}), Problem);
  EXPECT_THROW(study_sets("no such chip", {}), Problem);
}

}  // namespace
}  // namespace dramlens::collectors
