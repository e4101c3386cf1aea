// Ledgers of synthetic profiles.
#include <gtest/gtest.h>

#include "tests/unit/report/analysis/synthetic_profile.h"

namespace dramlens::report {
namespace {

using namespace counter;

Basis basis_of(const std::vector<LedgerLine>& lines, Cause cause) {
  return lines.at(std::ranges::find(lines, cause, &LedgerLine::cause) - lines.begin()).basis;
}

TEST(Ledger, BytesThatNoCounterExplainsAreARemainder) {
  const Report report = analyze_profiles({streaming(9 * mb, 6 * mb)});
  const KernelReport& kernel = only_kernel(report, "stream");
  EXPECT_EQ(line_bytes(kernel.ledger.read, "remainder"), mb);
  EXPECT_EQ(line_bytes(kernel.ledger.write, "remainder"), 2 * mb);
  EXPECT_EQ(client(kernel.clients, "other").dram_read, mb);
}

TEST(Ledger, ASurplusAtL2IsNamedIfItIsLargeBesideDramsReads) {
  // L2 is asked for 8 MB and 40 kB, half a percent more than L1 sent, and serves all but 1 MB.
  SyntheticProfile profile = streaming(mb, 4 * mb);
  auto& counters = profile.measurements.front().counters;
  for (const auto& [counter, bytes] : Bytes{{l2_reads, 8 * mb + 40'000}, {l2_read_misses, mb}, {l2_fills, mb}}) {
    (counters[counter.name] = {}).add(bytes / sector);
  }
  const Ledger ledger = only_kernel(analyze_profiles({profile}), "stream").ledger;
  EXPECT_EQ(ledger.read_line(Cause::between_l1_and_l2), 40'000);
  EXPECT_EQ(ledger.read_line(Cause::remainder), 0);
}

TEST(Ledger, FillsStandInForMissesOnlyWithinTheirScatter) {
  // Two readings have a standard error of half their distance.
  const auto remainder = [](double dram_reads, double fewest_misses, double most_misses) {
    SyntheticProfile profile = streaming(dram_reads, 4 * mb);
    auto& counters = profile.measurements.front().counters;
    counters[l2_fills.name].add(dram_reads / sector);
    Series& misses = counters[l2_read_misses.name] = {};
    for (const double bytes : {fewest_misses, most_misses}) misses.add(bytes / sector);
    return line_bytes(only_kernel(analyze_profiles({profile}), "stream").ledger.read, "remainder");
  };
  EXPECT_EQ(remainder(7 * mb, 6.8 * mb, 7 * mb), 0);
  EXPECT_EQ(remainder(7 * mb, 6 * mb, 6.2 * mb), mb);
}

TEST(Ledger, ASingleReadingScattersWithWhatTheFarPartitionServed) {
  const auto remainder = [](double far) {
    SyntheticProfile profile = streaming(4.4 * mb, 4 * mb);
    auto& counters = profile.measurements.front().counters;
    counters[l2_fills.name].add(4.4 * mb / sector);
    counters[far_hits.name].add(far / sector);
    (counters[l2_read_misses.name] = {}).add((4 * mb + far) / sector);
    return line_bytes(only_kernel(analyze_profiles({profile}), "stream").ledger.read, "remainder");
  };
  EXPECT_EQ(remainder(4 * mb), 0);
  EXPECT_EQ(remainder(mb), 0.4 * mb);
}

TEST(Ledger, MergingCannotExplainSectorsThatChanged) {
  SyntheticProfile profile = streaming(8 * mb, mb);
  profile.observations[0].changed_bytes = 3 * mb;
  const Report report = analyze_profiles({profile});
  EXPECT_EQ(line_bytes(only_kernel(report, "stream").ledger.write, "merged-in-l2"), -mb);
  EXPECT_EQ(line_bytes(only_kernel(report, "stream").ledger.write, "remainder"), -2 * mb);
}

TEST(Ledger, ALedgerStartsFromWhatTheUserExpects) {
  const auto expectations = [](const std::string& name) {
    return name == "stream" ? Expectation{.read = 5 * mb} : Expectation();
  };
  const Report report = analyze_profiles({streaming(8 * mb, 4 * mb)}, {.expectations = expectations});
  const Ledger& ledger = only_kernel(report, "stream").ledger;
  EXPECT_EQ(line_bytes(ledger.read, "expected"), 5 * mb);
  EXPECT_EQ(line_bytes(ledger.read, "beyond-expected"), 3 * mb);
  EXPECT_EQ(line_bytes(ledger.write, "requested"), 4 * mb);
}

// It asks L2 for 8 MB, of which DRAM gives 6 MB by its own count and by L2's fills, and 7 MB by L2's lookups.
KernelReport with_unlike_counts(double loaded_by_tma) {
  SyntheticProfile profile = streaming(6 * mb, 4 * mb);
  auto& counters = profile.measurements.front().counters;
  for (const auto& [counter, bytes] : Bytes{{l2_fills, 6 * mb}, {l2_read_misses, 7 * mb}, {tma_loads, loaded_by_tma}}) {
    (counters[counter.name] = {}).add(bytes / sector);
  }
  return only_kernel(analyze_profiles({profile}), "stream");
}

TEST(Ledger, OneThatTakesItsMissesFromFillsIsEstimatedAndGivesTheGap) {
  const KernelReport kernel = with_unlike_counts(32);
  EXPECT_EQ(kernel.ledger.read_line(Cause::remainder), 0);
  EXPECT_EQ(basis_of(kernel.ledger.read, Cause::l2_hits), Basis::estimated);
  EXPECT_EQ(basis_of(kernel.ledger.read, Cause::remainder), Basis::estimated);
  EXPECT_EQ(client(kernel.clients, "sm").basis, Basis::estimated);
  EXPECT_EQ(kernel.ledger.miss_counts.value().gap(), mb);
}

TEST(Ledger, OneThatTakesItsMissesFromLookupsShowsTheGapAsItsRemainder) {
  const Ledger ledger = with_unlike_counts(0).ledger;
  EXPECT_EQ(ledger.read_line(Cause::remainder), -mb);
  EXPECT_EQ(basis_of(ledger.read, Cause::l2_hits), Basis::derived);
  EXPECT_EQ(basis_of(ledger.read, Cause::remainder), Basis::derived);
  EXPECT_EQ(ledger.miss_counts.value().gap(), mb);
}

TEST(Ledger, MergingIsFoundBySubtractionAndSoEstimated) {
  const Ledger merging = only_kernel(analyze_profiles({streaming(8 * mb, mb)}), "stream").ledger;
  EXPECT_EQ(merging.write_line(Cause::merged_in_l2), -3 * mb);
  EXPECT_EQ(basis_of(merging.write, Cause::merged_in_l2), Basis::estimated);
  EXPECT_EQ(basis_of(merging.write, Cause::remainder), Basis::estimated);
  const Ledger plain = only_kernel(analyze_profiles({streaming(8 * mb, 4 * mb)}), "stream").ledger;
  EXPECT_EQ(basis_of(plain.write, Cause::remainder), Basis::derived);
}

TEST(Ledger, ALineThatWasNotCountedIsUnknownAndNotZero) {
  SyntheticProfile profile;
  profile.study(profile.add_shape({.name = "one pass"}),
                {{dram_read, mb}, {dram_write, 0}, {l2_reads, mb}, {l2_writes, 0}, {ecc_fills, 0}});
  const KernelReport kernel = only_kernel(analyze_profiles({profile}), "one pass");
  EXPECT_EQ(kernel.ledger.read_line(Cause::ecc_fill), 0);
  for (const Cause cause : {Cause::uncoalesced, Cause::l1, Cause::l2_hits, Cause::atomics, Cause::host_or_peer}) {
    EXPECT_EQ(kernel.ledger.read_line(cause), std::nullopt) << to_string(cause);
  }
  EXPECT_EQ(kernel.ledger.write_line(Cause::atomics), std::nullopt);
  EXPECT_PRED2(contains, kernel.ledger.partial, "atomics");
  EXPECT_EQ(kernel.flow.l2_write.basis, Basis::estimated);
}

}  // namespace
}  // namespace dramlens::report
