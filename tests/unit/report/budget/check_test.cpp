#include "report/budget/check.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <ctime>
#include <fstream>

#include "tests/unit/report/render/synthetic_report.h"

namespace dramlens::report {
namespace {

using synthetic::kernel;
using synthetic::report;
using testing::HasSubstr;

Budget budget_from(const std::string& text) {
  const std::string file = testing::TempDir() + "dramlens-budget-" + std::to_string(getpid()) + ".toml";
  std::ofstream(file) << text;
  const std::unique_ptr<const char, int (*)(const char*)> remover(file.c_str(), unlink);
  return read_budget(file);
}

// Reads 8,192 B and writes 4,096 B, half of it deferred. Each counter's noise is 256 B.
Report vec_add() {
  return report({kernel("vec_add(float*)", 8192, 4096)});
}

Standing standing(const std::string& limits, const Report& run = vec_add(), const Report* baseline = nullptr) {
  return check_budget(budget_from("[[kernel]]\nname = 'vec_add'\n" + limits), run, baseline).standing();
}

TEST(Check, CountsDeferredWrites) {
  EXPECT_EQ(standing("max_write = '4 KiB'"), Standing::within);
  EXPECT_EQ(standing("max_write = '3 KiB'"), Standing::over);
}

TEST(Check, AllowsForNoiseAndNoMore) {
  EXPECT_EQ(standing("max_read = 7936"), Standing::within);
  EXPECT_EQ(standing("max_read = 7935"), Standing::over);
}

TEST(Check, CannotPassBySilence) {
  EXPECT_EQ(standing("max_read = 1e9", report({kernel("renamed(float*)", 1, 1)})), Standing::unchecked);
  EXPECT_EQ(standing("max_read = 1e9\ngrid = 65"), Standing::unchecked);
  Report run = vec_add();
  run.kernels[0].deferred_write = synthetic::unknown("no drain");
  EXPECT_EQ(standing("max_write = 1e9", run), Standing::unchecked);
  run = vec_add();
  run.complete = false;
  EXPECT_EQ(standing("max_read = 1e9", run), Standing::unchecked);
  EXPECT_THROW(check_budget(budget_from("# nothing"), vec_add(), nullptr), BudgetError);
  EXPECT_THROW(standing("expect_read = 1"), BudgetError);
}

TEST(Check, HoldsEveryShapeOfAKernelToTheLimit) {
  Report run = report({kernel("vec_add(float*)", 8192, 0), kernel("vec_add(float*)", 1e6, 0)});
  run.kernels[1].grid = {16, 16, 1};
  EXPECT_EQ(standing("max_read = 8192", run), Standing::over);
  EXPECT_EQ(standing("max_read = 8192\ngrid = 64", run), Standing::within);
  EXPECT_EQ(standing("max_read = 8192\ngrid = [16, 16]", run), Standing::over);
}

TEST(Check, UsesLiveBytesOnlyWhenAsked) {
  EXPECT_EQ(standing("max_read = 4096"), Standing::over);
  EXPECT_EQ(standing("max_read = 4096\ntraffic = 'live'"), Standing::within);
}

TEST(Check, DoesNotPassOnLiveBytesThatAStudyDisturbed) {
  Report run = report({kernel("vec_add()", 1e6, 0)});
  run.kernels[0].live.caveat = "A study came first.";
  EXPECT_EQ(standing("max_read = '1 GB'\ntraffic = 'live'", run), Standing::unchecked);
}

TEST(Check, MeasuresGrowthFromABaseline) {
  const Report baseline = report({kernel("void vec_add<4>(float*)", 1e6, 0)});
  const Report run = report({kernel("void vec_add<8>(float*)", 1.08e6, 0)});
  EXPECT_EQ(standing("max_read_increase = '10%'", run, &baseline), Standing::within);
  EXPECT_EQ(standing("max_read_increase = '5%'", run, &baseline), Standing::over);
  EXPECT_EQ(standing("max_read_increase = '80 kB'", run, &baseline), Standing::within);
  const Report unrelated = report({kernel("other()", 1e9, 0)});
  EXPECT_EQ(standing("max_read_increase = '10%'", run, &unrelated), Standing::unchecked);
  EXPECT_THROW(standing("max_read_increase = '10%'"), BudgetError);
}

TEST(Check, LimitsTheWholeRun) {
  EXPECT_EQ(check_budget(budget_from("[run]\nmax_write = '40 KiB'"), vec_add(), nullptr).standing(), Standing::within);
  EXPECT_EQ(check_budget(budget_from("[run]\nmax_write = '39 KiB'"), vec_add(), nullptr).standing(), Standing::over);
}

TEST(Check, ATotalThatLeavesWorkOutIsNotChecked) {
  const Report whole = vec_add();
  Report partial = vec_add();
  partial.totals_omit = "1 launch";
  const Budget relative = budget_from("[run]\nmax_write_increase = '5%'");
  EXPECT_EQ(check_budget(budget_from("[run]\nmax_write = '1 GB'"), partial, nullptr).standing(), Standing::unchecked);
  EXPECT_EQ(check_budget(relative, whole, &partial).standing(), Standing::unchecked);
  EXPECT_EQ(check_budget(relative, whole, &whole).standing(), Standing::within);
  EXPECT_EQ(standing("max_write = '4 KiB'", partial), Standing::within) << "a kernel's own figure stands";
}

TEST(BudgetFile, MistakesGetTheirLine) {
  for (const char* mistake :
       {"max_reads = 1", "max_read = 4 KiB", "max_read = '4 KiX'", "max_read = true", "max_read = -1", "max_read = nan",
        "max_read_increase = 5", "traffic = 'hot'", "grid = [1, 2, 3, 4]", "max_launches = -1", "max_launches = 1.5",
        "max_copied = 1", "name = 'b'"}) {
    EXPECT_THAT(
        [&] { budget_from(std::string("# a comment\n[[kernel]]\nname = 'a'\n") + mistake + "\nmax_write = 1\n"); },
        testing::ThrowsMessage<BudgetError>(HasSubstr(", line 4: ")))
        << mistake;
  }
  EXPECT_THAT([] { budget_from("[[kernel]]\nname = 'regex:('\nmax_read = 1"); },
              testing::ThrowsMessage<BudgetError>(HasSubstr("line 2")));
}

TEST(BudgetFile, DeclaresExpectedBytes) {
  const auto expectations = expectations_of(
      budget_from("[[kernel]]\nname = 'a'\nexpect_read = '2 KiB'\n[[kernel]]\nname = 'b'\nmax_read = 1"));
  EXPECT_EQ(expectations("a(int)").read, 2048);
  EXPECT_EQ(expectations("a(int)").write, std::nullopt);
  EXPECT_EQ(expectations("b(int)").read, std::nullopt);
}

TEST(BudgetFile, TheLastMatchingExpectationCounts) {
  const auto expectations = expectations_of(budget_from(
      "[[kernel]]\nname = 'a'\nexpect_read = 1\nexpect_write = 2\n[[kernel]]\nname = 'regex:.'\nexpect_read = 3"));
  EXPECT_THAT(expectations("a(int)"), testing::FieldsAre(3, 2));
}

TEST(StartingBudget, PassesItsRunAndCatchesGrowthInAnyEntry) {
  Report run =
      report({kernel("a(int)", 1e6, 0), kernel("a(int)", 1e8, 0), kernel("a(char)", 1e7, 0),
              kernel("only_live()", 1e6, 0), kernel("\"quoted\\\"", 1e6, 0), kernel(synthetic::hostile_text, 1e6, 0)});
  run.kernels[1].grid[0] = 1;
  run.kernels[3].cold = {};
  const Budget budget = budget_from(starting_budget(run, 0.05));
  EXPECT_EQ(check_budget(budget, run, nullptr).standing(), Standing::within);
  for (size_t i = 0; i < run.kernels.size(); ++i) {
    Report grown = run;
    for (Traffic* traffic : {&grown.kernels[i].cold, &grown.kernels[i].live}) {
      if (traffic->dram_read.value) *traffic->dram_read.value *= 1.1;
    }
    EXPECT_EQ(check_budget(budget, grown, nullptr).standing(), Standing::over) << i;
  }
}

TEST(StartingBudget, CatchesAddedWorkHoweverSmallAShareOfTheRun) {
  Report run = report(
      {kernel("large()", 1e9, 0), kernel("small()", 1e6, 0), KernelReport{.name = "unmeasured()", .launches = 10}});
  run.transfers = {{.kind = WorkKind::memset, .name = "memset", .copy_bytes = 4096, .launches = 10}};
  const Budget budget = budget_from(starting_budget(run, 0.05));
  const auto after = [&](auto change) {
    Report changed = run;
    change(changed);
    return check_budget(budget, changed, nullptr).standing();
  };
  EXPECT_EQ(after([](Report&) {}), Standing::within);
  EXPECT_EQ(after([](Report& each) { each.kernels[1].launches = 5; }), Standing::within);
  EXPECT_EQ(after([](Report& each) { each.kernels.push_back(kernel("added()", 1e6, 0)); }), Standing::over);
  EXPECT_EQ(after([](Report& each) { each.kernels[1].launches = 11; }), Standing::over);
  EXPECT_EQ(after([](Report& each) { each.kernels[2].launches = 11; }), Standing::over);
  EXPECT_EQ(after([](Report& each) { each.kernels.emplace_back(kernel("small()", 1e6, 0)).grid[0] = 1; }),
            Standing::over);
  EXPECT_EQ(after([](Report& each) { each.transfers[0].launches = 11; }), Standing::over);
  EXPECT_EQ(after([](Report& each) { each.transfers[0].copy_bytes = 0; }), Standing::unchecked);
}

TEST(Check, TakesTimeInProportionToTheShapes) {
  const auto seconds_for = [](uint32_t shapes) {
    Report run = report(std::vector(shapes, kernel("step()", 1e6, 0)));
    for (uint32_t i = 0; i < shapes; ++i) run.kernels[i].grid[0] = i + 1;
    const Budget budget = budget_from(starting_budget(run, 0.05));
    const std::clock_t start = std::clock();
    EXPECT_EQ(check_budget(budget, run, &run).standing(), Standing::within);
    return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  };
  // In proportion is 16 times as long, and quadratic 256 times.
  EXPECT_LT(seconds_for(8000), 64 * seconds_for(500));
}

TEST(StartingBudget, NeedsSomethingMeasured) {
  EXPECT_THROW(starting_budget(report({KernelReport{.name = "a()"}}), 0.05), BudgetError);
}

}  // namespace
}  // namespace dramlens::report
