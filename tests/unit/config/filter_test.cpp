#include <gtest/gtest.h>

#include "config/options/settings.h"

namespace dramlens::config {
namespace {

const std::string templated = "void ns::scale<float, 4>(float*, int)";

TEST(NameFilter, AnExactNameIsTheFunctionOrTheWhole) {
  EXPECT_TRUE(NameFilter("scale").matches(templated));
  EXPECT_TRUE(NameFilter(templated).matches(templated));
  EXPECT_FALSE(NameFilter("scal").matches(templated));
}

TEST(NameFilter, APatternIsSearchedFor) {
  EXPECT_TRUE(NameFilter(R"(regex:nothing|<float, \d>)").matches(templated));
  EXPECT_TRUE(NameFilter("regex:^scale$").matches(templated));
  EXPECT_FALSE(NameFilter("regex:^cale").matches(templated));
  EXPECT_THROW(NameFilter("regex:a)(b"), SettingsError);
}

TEST(NameFilter, ALongNameDoesNotOverflowTheStack) {
  const std::string name(200'000, 'a');
  EXPECT_TRUE(NameFilter("regex:a.*b").matches(name + "b"));
}

bool matches(const std::string& expression) {
  const NvtxState state{.pushed = {{"", "epoch"}, {"lib", "sort"}, {"", "step 7"}, {"", "a/b[0]"}},
                        .started = {{"", "io"}, {"lib", "load"}}};
  return NvtxExpression(expression).matches(state);
}

TEST(NvtxExpression, StacksAreMatchedWithinOneDomain) {
  for (const char* text : {"epoch/", "step 7/", "epoch/step 7", "[epoch", R"(a\/b\[0\]])", R"([epoch/+/a\/b\[0\]])",
                           "epoch/*/step 7", "lib@[sort]"}) {
    EXPECT_TRUE(matches(text)) << text;
  }
  for (const char* text : {"sort/", "io/", "step 7/epoch", "[step 7", "step 7]", "epoch/+/step 7", "lib@epoch/"}) {
    EXPECT_FALSE(matches(text)) << text;
  }
}

TEST(NvtxExpression, AListNeedsAllItsRangesOpen) {
  for (const char* text : {"io", "epoch", "io,epoch", "lib@load"}) EXPECT_TRUE(matches(text)) << text;
  for (const char* text : {"load", "io,other", "epo"}) EXPECT_FALSE(matches(text)) << text;
}

TEST(NvtxExpression, PatternsCoverWholeNames) {
  for (const char* text : {R"(regex:step \d+/)", "regex:l.b@so.*]", "regex:step [0-9/]", "regex:/[a-i]o"}) {
    EXPECT_TRUE(matches(text)) << text;
  }
  EXPECT_FALSE(matches("regex:step/"));
}

TEST(NvtxExpression, MistakesAreRefused) {
  for (const char* text : {"", "/", "[]", "a,", "@a", "a@b@c", "regex:(/"}) {
    EXPECT_THROW(matches(text), SettingsError) << text;
  }
}

TEST(NvtxFilter, ExcludeWinsOverInclude) {
  const NvtxFilter filter{.include = {NvtxExpression("a"), NvtxExpression("b")}, .exclude = {NvtxExpression("c")}};
  EXPECT_TRUE(filter.admits({.pushed = {{"", "b"}}}));
  EXPECT_FALSE(filter.admits({.pushed = {{"", "b"}, {"", "c"}}}));
  EXPECT_FALSE(filter.admits({}));
  EXPECT_TRUE(NvtxFilter().admits({}));
}

}  // namespace
}  // namespace dramlens::config
