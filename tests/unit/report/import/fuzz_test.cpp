#include <cmath>

#include "tests/unit/fuzz_rounds.h"
#include "tests/unit/mutator.h"
#include "tests/unit/report/import/import_support.h"

namespace dramlens::report {
namespace {

void expect_consistent(const Profile& profile) {
  ASSERT_EQ(profile.tallies.size(), profile.shapes.size());
  for (const Shape& shape : profile.shapes) ASSERT_LT(shape.device - 1, profile.devices.size());
  for (const Observation& observation : profile.observations) ASSERT_LT(observation.shape - 1, profile.shapes.size());
  for (const Tally& tally : profile.tallies) ASSERT_TRUE(tally.launches > 0 && tally.total_ns >= 0);
  for (const Measurement& measurement : profile.measurements) {
    for (const auto& [name, series] : measurement.counters) {
      ASSERT_TRUE(series.count > 0 && std::isfinite(series.sum) && series.min >= 0 && series.min <= series.max) << name;
    }
  }
}

class ImportFuzz : public testing::TestWithParam<const char*> {};

TEST_P(ImportFuzz, ADamagedFileIsReadOrRefused) {
  const std::string original = fixture(GetParam());
  const bool is_slow = original.size() > 10000 || std::string_view(GetParam()).starts_with("synthetic-ncu");
  const unsigned rounds = fuzz_rounds(is_slow ? 300 : 3000);
  unsigned refused = 0;
  for (unsigned seed = 0; seed < rounds && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    try {
      expect_consistent(import_profile(Mutator(seed).mutate(original)));
    } catch (const InputError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 0U);
  EXPECT_LT(refused, rounds);
}

INSTANTIATE_TEST_SUITE_P(EachForm, ImportFuzz,
                         testing::Values("ncu-details.csv", "ncu-raw.csv", "synthetic-nvprof-p100-small.txt",
                                         "synthetic-nvprof-p100-large.csv", "synthetic-ncu-text.txt",
                                         "synthetic-ncu-summary.txt", "synthetic-ncu-columns.csv"));

}  // namespace
}  // namespace dramlens::report
