#include <gmock/gmock.h>

#include <sstream>

#include "base/terminal_text.h"
#include "report/render/render.h"
#include "tests/unit/report/render/synthetic_report.h"

namespace dramlens::report {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(TerminalSafe, KeepsOrdinaryTextInAnyScript) {
  const std::string text = "a<b> \\ \"é\" 核 🙂";
  EXPECT_EQ(terminal_safe(text), text);
}

TEST(TerminalSafe, SpellsOutControls) {
  EXPECT_EQ(terminal_safe("\x1b[2J\r\n\x7f"), R"(\x1b[2J\x0d\x0a\x7f)");
  EXPECT_EQ(terminal_safe(std::string("a\0b", 3)), R"(a\x00b)");
  EXPECT_EQ(terminal_safe("\xc2\x9b"), "\\u009b");
  EXPECT_EQ(terminal_safe("\xe2\x80\xa8"), "\\u2028");
}

TEST(TerminalSafe, SpellsOutInvalidBytes) {
  EXPECT_EQ(terminal_safe("\xc3("), R"(\xc3()");
  EXPECT_EQ(terminal_safe("\xc0\x9b"), R"(\xc0\x9b)") << "an overlong escape";
  EXPECT_EQ(terminal_safe("\xed\xa0\x80"), R"(\xed\xa0\x80)") << "a surrogate";
  EXPECT_EQ(terminal_safe("\xe2\x82"), R"(\xe2\x82)") << "cut short";
}

TEST(HostileText, ReachesNoFormatAsControlsOrInvalidBytes) {
  using Render = void (*)(const Report&, std::ostream&);
  const Render text = [](const Report& report, std::ostream& out) { render_text(report, out); };
  const Render summary = [](const Report& report, std::ostream& out) { render_summary(report, out); };
  for (const Render render : {text, summary, &render_json, &render_csv, &render_trace, &render_html}) {
    std::stringstream out;
    render(synthetic::hostile_report(), out);
    EXPECT_THAT(out.str(), HasSubstr("=cmd|"));
    for (std::string line; std::getline(out, line);) ASSERT_EQ(terminal_safe(line), line);
  }
}

TEST(HostileText, IsNoMarkupInThePage) {
  std::ostringstream out;
  render_html(synthetic::hostile_report(), out);
  EXPECT_THAT(out.str(), Not(HasSubstr("<img")));
  EXPECT_THAT(out.str(), HasSubstr("=cmd|&lt;/script&gt;&lt;!--&lt;img"));
}

TEST(HostileText, IsOneQuotedCellAndNoFormulaInCsv) {
  std::ostringstream out;
  render_csv(synthetic::report({synthetic::kernel("=1+2,\"x\"", 1, 1), synthetic::kernel(" @SUM", 1, 1)}), out);
  EXPECT_THAT(out.str(), HasSubstr("\n\"'=1+2,\"\"x\"\"\","));
  EXPECT_THAT(out.str(), HasSubstr("\n' @SUM,"));
}

TEST(Layout, WrapsWithAHangingIndent) {
  EXPECT_EQ(wrap("one two three", "> ", 9), "> one two\n  three\n");
}

TEST(Layout, ElidesBetweenCharacters) {
  EXPECT_EQ(elide("ééééééééé", 7), "éé...éé");
  EXPECT_EQ(elide("elementwise_kernel<AddFunctor, float>", 30), "elementw...<AddFunctor, float>");
  EXPECT_EQ(wrap("it reads 503 MB, or 2 more", "", 13), "it reads\n503 MB, or 2\nmore\n");
  EXPECT_EQ(elide("short", 7), "short");
}

TEST(Layout, AlignsColumnsByCharacters) {
  TextTable table("lr");
  table.add({"é", "1"});
  table.add({"abc", "100"});
  EXPECT_EQ(table.render(1, {}), " é      1\n abc  100\n");
}

TEST(Layout, PaintsOnlyWhenAsked) {
  EXPECT_EQ(TextStyle{}.paint("x", Ink::red), "x");
  EXPECT_EQ(TextStyle{.colour = true}.paint("x", Ink::red), "\x1b[31mx\x1b[0m");
}

}  // namespace
}  // namespace dramlens::report
