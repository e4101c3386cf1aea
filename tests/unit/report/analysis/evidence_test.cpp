#include "report/evidence.h"

#include <gtest/gtest.h>

namespace dramlens::report {
namespace {

TEST(Evidence, AMemberOfASeriesThatWasNeverCountedStoresWhatIsFitted) {
  Evidence member{.study = Study()};
  member.study->counts.values[counter::l2_writes.name] = 1000;
  EXPECT_FALSE(member.live_stores());
  member.study->is_fitted = true;
  EXPECT_EQ(member.live_stores().value().bytes, 32'000);
}

}  // namespace
}  // namespace dramlens::report
