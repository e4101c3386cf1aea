#include <gmock/gmock.h>

#include <sstream>

#include "base/terminal_text.h"
#include "report/compare/comparison.h"
#include "tests/unit/report/render/synthetic_report.h"

namespace dramlens::report {
namespace {

using synthetic::kernel;
using synthetic::report;
using testing::ElementsAre;
using testing::UnorderedElementsAre;

std::vector<std::string> matches(const std::vector<KernelReport>& before, const std::vector<KernelReport>& after,
                                 const std::vector<UserPair>& pairs = {}) {
  std::vector<std::string> found;
  for (const Match& match : match_entries(before, after, pairs)) {
    std::string text;
    for (const size_t i : match.old_entries) text += std::to_string(i);
    text += '>';
    for (const size_t i : match.new_entries) text += std::to_string(i);
    found.push_back(text + match.how);
  }
  return found;
}

KernelReport named(const std::string& name, uint32_t grid = 64, double read = 1e6) {
  KernelReport entry = kernel(name, read, 0);
  entry.grid[0] = grid;
  return entry;
}

KernelReport in_range(KernelReport entry, const std::string& path) {
  entry.nvtx[0].path = path;
  return entry;
}

ComparedEntry compared(const KernelReport& before, const KernelReport& after) {
  return compare_reports(report({before}), report({after})).entries.at(0);
}

TEST(Totals, AreNotComparedIfOneLeavesWorkOut) {
  Report before = report({named("a()", 64, 1e6)});
  const Report after = report({named("a()", 64, 2e6)});
  EXPECT_TRUE(compare_reports(before, after).read.significant());
  before.totals_omit = "1 launch";
  const Comparison comparison = compare_reports(before, after);
  EXPECT_FALSE(comparison.read.comparable());
  EXPECT_THAT(comparison.warnings, ElementsAre(testing::HasSubstr("the old run has 1 launch")));
  EXPECT_TRUE(comparison.entries.at(0).read.significant());
}

// Of 100 MB in all, `small` has 4.6 MB. Each entry's total is known to `share` of it.
Report loop_with(uint64_t small_launches, double large_total, double share) {
  Report run = report({named("large()"), named("small()")});
  run.kernels[1].launches = small_launches;
  run.kernels[0].total_read = {.value = large_total, .noise = share * large_total};
  const double small_total = 0.46e6 * static_cast<double>(small_launches);
  run.kernels[1].total_read = {.value = small_total, .noise = share * small_total};
  run.total_read = {.value = large_total + small_total, .noise = share * (large_total + small_total)};
  return run;
}

TEST(Totals, AFewPercentAreAChangeIfBothRunsAreKnownBetterThanThat) {
  const Report before = loop_with(10, 95.4e6, 0.01);
  EXPECT_TRUE(compare_reports(before, loop_with(10, 100e6, 0.01)).read.significant());
  EXPECT_FALSE(compare_reports(before, loop_with(10, 95.6e6, 0.01)).read.significant());
}

TEST(Totals, AddedLaunchesAreAChangeHoweverUncertainTheRest) {
  const Report before = loop_with(10, 95.4e6, 0.1);
  EXPECT_TRUE(compare_reports(before, loop_with(20, 95.6e6, 0.1)).read.significant());
  EXPECT_TRUE(compare_reports(loop_with(20, 95.6e6, 0.1), before).read.significant());
  EXPECT_FALSE(compare_reports(before, loop_with(10, 100e6, 0.1)).read.significant());
  EXPECT_FALSE(compare_reports(before, loop_with(11, 100e6, 0.1)).read.significant()) << "one launch explains a tenth";
}

TEST(Comparing, LiveBytesMayDifferByAShareOfWhatL2Holds) {
  const auto differ = [](double before, double after) {
    std::array runs{report({kernel("k()", 2 * before, 0)}), report({kernel("k()", 2 * after, 0)})};
    for (Report& run : runs) run.gpu_models[0].model.l2_bytes = 50'000'000;
    return compare_reports(runs[0], runs[1]).entries.at(0).live_read.significant();
  };
  EXPECT_FALSE(differ(20e6, 20.9e6));
  EXPECT_TRUE(differ(2000e6, 2090e6));
}

TEST(Matching, PrefersTheSameShapeThenTheSameName) {
  EXPECT_THAT(matches({named("a()", 1), named("a()", 2)}, {named("a()", 2), named("a()", 3)}),
              ElementsAre("1>0exact", "0>1name"));
}

TEST(Matching, FollowsTunedNumbersAndSwitches) {
  EXPECT_THAT(matches({named("void t<16, true>(float*)"), named("gemm_64x64_tn")},
                      {named("gemm_128x256_tn"), named("void t<128, false>(float*)")}),
              UnorderedElementsAre("0>1tuning", "1>0tuning"));
}

TEST(Matching, FollowsAChangedTypeOfALoneFunction) {
  EXPECT_THAT(matches({named("void t<float>(float*)")}, {named("void t<half>(half*)")}), ElementsAre("0>0function"));
}

TEST(Matching, DoesNotPairAFrameworksUnrelatedOperations) {
  EXPECT_THAT(matches({named("void each<Fill>()"), named("void each<Add>()")},
                      {named("void each<Fill>()"), named("void each<Mul>()")}),
              ElementsAre("0>0exact", "1>", ">1"));
}

TEST(Matching, PairsBySizeWhenGridsChanged) {
  EXPECT_THAT(matches({named("a()", 1, 1e3), named("a()", 2, 1e6), named("a()", 3, 1e9)},
                      {named("a()", 4, 2e9), named("a()", 5, 2e3)}),
              UnorderedElementsAre("0>1name", "2>0name", "1>"));
}

TEST(Matching, FollowsARenameInsideAnNvtxRange) {
  EXPECT_THAT(
      matches({in_range(named("naive()"), "solve"), named("x()")}, {in_range(named("tiled()"), "solve"), named("y()")}),
      ElementsAre("0>0nvtx", "1>", ">1"));
}

TEST(Matching, TakesTheUsersPairsFirstAndRejectsEmptyOnes) {
  const std::vector<KernelReport> before{named("scale()"), named("shift()")};
  const std::vector<KernelReport> after{named("fused()"), named("scale()")};
  EXPECT_THAT(matches(before, after, {{"regex:^s", "fused"}}), ElementsAre("01>0user", ">1"));
  EXPECT_THROW(matches(before, after, {{"scale", "typo"}}), std::runtime_error);
}

TEST(Comparing, SplitsAChangeByCause) {
  const ComparedEntry entry = compared(kernel("k()", 1e6, 1e6, 7e6), kernel("k()", 2e6, 1e6));
  EXPECT_EQ(entry.outcome, Outcome::changed);
  EXPECT_EQ(entry.read.delta(), 2e6 - 8e6);
  EXPECT_THAT(entry.read.causes,
              ElementsAre(testing::FieldsAre(Cause::uncoalesced, -7e6), testing::FieldsAre(Cause::requested, 1e6)));
  EXPECT_FALSE(entry.write.significant());
}

TEST(Comparing, EccFillsMayDifferBetweenRuns) {
  const auto filling = [](double loaded, double fills) {
    KernelReport entry = kernel("k()", loaded + fills, 0);
    entry.ledger.read = {{Cause::requested, loaded}, {Cause::ecc_fill, fills}};
    return entry;
  };
  EXPECT_EQ(compared(filling(0, 27.5e6), filling(0, 28.1e6)).outcome, Outcome::unchanged);
  EXPECT_EQ(compared(filling(27.5e6, 0), filling(28.1e6, 0)).outcome, Outcome::changed);
  EXPECT_EQ(compared(filling(0, 27.5e6), filling(0, 29e6)).outcome, Outcome::changed);
  EXPECT_EQ(compared(filling(1e6, 400e3), filling(1e6, 0)).outcome, Outcome::changed);
}

TEST(Comparing, HitsMayDifferBetweenRunsOnlyIfL2Overflows) {
  const auto rereading = [](double hits, bool overflows) {
    KernelReport entry = kernel("k()", 84e6 - hits, 0);
    entry.ledger.read = {{Cause::requested, 84e6}, {Cause::l2_hits, -hits}};
    entry.findings.assign(overflows ? 1 : 0, {.id = "l2-capacity"});
    return entry;
  };
  EXPECT_EQ(compared(rereading(4.5e6, true), rereading(5.4e6, true)).outcome, Outcome::unchanged);
  EXPECT_EQ(compared(rereading(4.5e6, false), rereading(5.4e6, false)).outcome, Outcome::changed);
}

TEST(Comparing, NoiseIsNoChange) {
  EXPECT_EQ(compared(kernel("k()", 8192, 4096), kernel("k()", 8448, 4352)).outcome, Outcome::unchanged);
  EXPECT_EQ(compared(kernel("k()", 1e9, 1e9), kernel("k()", 1.005e9, 1e9)).outcome, Outcome::unchanged);
  EXPECT_EQ(compared(kernel("k()", 1e9, 1e9), kernel("k()", 1.02e9, 1e9)).outcome, Outcome::changed);
}

TEST(Comparing, AWriteThatIsOnlyDeferredLongerIsNoChange) {
  KernelReport later = kernel("k()", 1e6, 1e6);
  later.cold.dram_write.value = 0;
  later.deferred_write.value = 1e6;
  EXPECT_EQ(compared(kernel("k()", 1e6, 1e6), later).outcome, Outcome::unchanged);
}

TEST(Comparing, TimeCountsOnlyBeyondItsScatter) {
  KernelReport slower = kernel("k()", 1e6, 0);
  slower.total_ns = 120'000;
  EXPECT_EQ(compared(kernel("k()", 1e6, 0), slower).outcome, Outcome::changed);
  slower.max_ns = 30'000;
  EXPECT_EQ(compared(kernel("k()", 1e6, 0), slower).outcome, Outcome::unchanged);
}

// As --mode cold records it: whole sectors at L2, and nothing of what L1 or L2 did with them.
KernelReport with_partial_ledger(double sectors, double from_dram) {
  KernelReport entry = kernel("k()", from_dram, 0);
  entry.ledger = {.read = {{Cause::requested, sectors, Basis::estimated}, {Cause::remainder, from_dram - sectors}},
                  .partial = "no L1 counters",
                  .uncounted_reads = {Cause::uncoalesced, Cause::local_memory, Cause::l1, Cause::fetch_granularity}};
  return entry;
}

TEST(Comparing, PartialLedgersDoNotBlameTheThreadsForWholeSectors) {
  const auto by_sectors = ElementsAre(testing::FieldsAre(Cause::whole_sectors, 7e6));
  EXPECT_THAT(compared(with_partial_ledger(1e6, 1e6), with_partial_ledger(8e6, 8e6)).read.causes, by_sectors);
  EXPECT_THAT(compared(kernel("k()", 1e6, 0), with_partial_ledger(8e6, 8e6)).read.causes, by_sectors);
}

TEST(Comparing, ALineMissingFromAPartialLedgerIsNotBlamed) {
  KernelReport full = kernel("k()", 1e6, 0, 7e6);
  full.ledger.read.push_back({Cause::fetch_granularity, 8e6});
  full.cold.dram_read.value = 16e6;
  EXPECT_THAT(compared(full, with_partial_ledger(8e6, 8e6)).read.causes,
              ElementsAre(testing::FieldsAre(Cause::remainder, -8e6)));
}

TEST(Comparing, NeverHoldsColdAgainstLive) {
  KernelReport unstudied = kernel("k()", 1e6, 1e6);
  unstudied.cold = {};
  const ComparedEntry entry = compared(kernel("k()", 1e6, 1e6), unstudied);
  EXPECT_FALSE(entry.cold);
  EXPECT_EQ(entry.outcome, Outcome::unchanged);
}

TEST(Comparing, AShapeThatOnlyOneRunSplitIsComparedWhole) {
  KernelReport whole = kernel("k()", 2e6, 0);
  whole.launches *= 2;
  whole.total_ns *= 2;
  const Report split = report({kernel("k()", 1e6, 0), kernel("k()", 3e6, 0)});
  const std::vector<ComparedEntry> entries = compare_reports(split, report({whole})).entries;
  ASSERT_EQ(entries.size(), 1U);
  EXPECT_EQ(entries[0].read.before.value, 10 * 1e6 + 10 * 3e6);
  EXPECT_EQ(entries[0].outcome, Outcome::unchanged);
}

TEST(Comparing, LiveBytesThatAStudyDisturbedAreNotCompared) {
  KernelReport disturbed = kernel("k()", 1e6, 1e6);
  disturbed.live.dram_read.value = 9e6;
  disturbed.live.caveat = "A study came first.";
  EXPECT_FALSE(compared(kernel("k()", 1e6, 1e6), disturbed).live_read.comparable());
  disturbed.cold = {};
  EXPECT_EQ(compared(kernel("k()", 1e6, 1e6), disturbed).outcome, Outcome::unchanged);
}

TEST(Comparing, ByRangeSumsAllLaunches) {
  const Report before = report({in_range(kernel("a()", 1e6, 1e6), "step"), in_range(kernel("b()", 1e6, 1e6), "step")});
  const Report after = report({in_range(kernel("fused()", 1e6, 1e6), "step")});
  const ComparedEntry entry = compare_reports(before, after, {.by_nvtx = true}).entries.at(0);
  EXPECT_EQ(entry.read.before.value, 2 * 10 * 1e6);
  EXPECT_EQ(entry.write.delta(), -10 * 1e6);
  EXPECT_THROW(compare_reports(report({named("a()")}), report({named("a()")}), {.by_nvtx = true}), std::runtime_error);
}

TEST(Comparing, HostileTextStaysText) {
  const Comparison comparison = compare_reports(report({}), synthetic::hostile_report());
  std::stringstream out;
  render_comparison_text(comparison, out);
  render_comparison_json(comparison, out);
  render_comparison_html(comparison, out);
  EXPECT_THAT(out.str(), testing::HasSubstr("=cmd|&lt;/script"));
  for (std::string line; std::getline(out, line);) ASSERT_EQ(terminal_safe(line), line);
}

}  // namespace
}  // namespace dramlens::report
