#include "config/options/settings.h"

#include <gmock/gmock.h>

#include "profile/rank_list.h"
#include "tests/unit/config/scoped_environment.h"

namespace dramlens::config {
namespace {

using testing::ElementsAre;

Settings settings_from(std::initializer_list<std::string> variables) {
  const ScopedEnvironment environment(variables);
  return settings_from_environment();
}

TEST(Settings, EveryVariableReachesItsField) {
  const Settings settings = settings_from(
      {"DRAMLENS_OUTPUT=out-%h", "DRAMLENS_MODE=sample", "DRAMLENS_KERNEL_NAME=add", "DRAMLENS_LAUNCH_SKIP=3",
       "DRAMLENS_LAUNCH_COUNT=4", "DRAMLENS_NVTX_INCLUDE=a/;b\\;c", "DRAMLENS_NVTX_EXCLUDE=d", "DRAMLENS_DEVICES=2,0",
       "DRAMLENS_RANKS=4-6", "DRAMLENS_METRICS=x, y,x", "DRAMLENS_PROFILE_FROM_START=off", "DRAMLENS_DELAY=250ms",
       "DRAMLENS_DURATION=2m", "DRAMLENS_STUDY_BUDGET=1.5", "DRAMLENS_STUDY_METHOD=in-place",
       "DRAMLENS_SAMPLE_INTERVAL=50", "DRAMLENS_STUDY=all", "DRAMLENS_QUIET=1"});
  EXPECT_EQ(settings.output, "out-%h");
  EXPECT_EQ(settings.mode, Mode::sample);
  EXPECT_TRUE(settings.kernel_name->matches("add(float*)"));
  EXPECT_EQ(settings.launch_skip, 3U);
  EXPECT_TRUE(settings.study_all);
  EXPECT_EQ(settings.launch_count, 4U);
  EXPECT_TRUE(settings.nvtx.admits({.pushed = {{"", "b;c"}}}));
  EXPECT_FALSE(settings.nvtx.admits({.pushed = {{"", "a"}, {"", "d"}}}));
  EXPECT_THAT(settings.devices, ElementsAre(0, 2));
  EXPECT_THAT(settings.ranks, ElementsAre(4, 5, 6));
  EXPECT_THAT(settings.metrics, ElementsAre("x", "y"));
  EXPECT_FALSE(settings.profile_from_start);
  EXPECT_EQ(settings.delay_s, 0.25);
  EXPECT_EQ(settings.duration_s, 120);
  EXPECT_EQ(settings.study_budget_s, 1.5);
  EXPECT_FALSE(settings.replay);
  EXPECT_EQ(settings.sample_interval_us, 50);
  EXPECT_TRUE(settings.quiet);
}

TEST(Settings, AnEmptyVariableIsNotSet) {
  const Settings settings = settings_from({"DRAMLENS_MODE=", "DRAMLENS_OUTPUT="});
  EXPECT_EQ(settings.mode, Mode::explain);
  EXPECT_EQ(settings.output, "dramlens-out");
  EXPECT_EQ(settings.as_typed, "");
}

TEST(Settings, AsTypedCanBePastedIntoAShell) {
  EXPECT_EQ(settings_from({"DRAMLENS_KERNEL_NAME=it's", "DRAMLENS_QUIET=1"}).as_typed, R"(--kernel-name 'it'\''s')");
}

TEST(Settings, ABadValueNamesItsVariable) {
  for (const std::string entry :
       {"DRAMLENS_DELAY=nan", "DRAMLENS_DELAY=-1", "DRAMLENS_DELAY=1e300", "DRAMLENS_DELAY=s", "DRAMLENS_DURATION=0",
        "DRAMLENS_LAUNCH_SKIP=-1", "DRAMLENS_LAUNCH_SKIP=99999999999999999999", "DRAMLENS_SAMPLE_INTERVAL=2s",
        "DRAMLENS_METRICS=a,,b", "DRAMLENS_STUDY_METHOD=replay", "DRAMLENS_STUDY=some", "DRAMLENS_QUIET=maybe",
        "DRAMLENS_OUTPUT=%q{A"}) {
    EXPECT_THAT([&] { settings_from({entry}); },
                testing::ThrowsMessage<SettingsError>(testing::HasSubstr(entry.substr(0, entry.find('=')))));
  }
}

TEST(Settings, AProcessWithoutRankIsRankZero) {
  EXPECT_TRUE(settings_from({"DRAMLENS_RANKS=0"}).profiles_rank(std::nullopt));
  EXPECT_FALSE(settings_from({"DRAMLENS_RANKS=1"}).profiles_rank(std::nullopt));
  EXPECT_TRUE(settings_from({}).profiles_rank(77));
}

TEST(RankList, OverlapsAreMerged) {
  EXPECT_THAT(*parse_rank_list("7, 0-2,1-3,2"), ElementsAre(0, 1, 2, 3, 7));
  EXPECT_EQ(format_rank_list({0, 1, 2, 3, 7, 9, 10}), "0-3,7,9-10");
}

TEST(RankList, AnythingElseIsRefused) {
  for (const char* text : {"", "1,", "-1", "1-", "2-1", "1-2-3", "a", "1.5", "0-2000000000"}) {
    EXPECT_FALSE(parse_rank_list(text)) << text;
  }
}

}  // namespace
}  // namespace dramlens::config
