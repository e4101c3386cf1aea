#include <gmock/gmock.h>

#include <cmath>
#include <locale>
#include <nlohmann/json.hpp>
#include <sstream>

#include "report/render/render.h"
#include "tests/unit/report/render/synthetic_report.h"

namespace dramlens::report {
namespace {

using nlohmann::json;
using testing::ContainsRegex;
using testing::HasSubstr;

Report one_kernel() {
  return synthetic::report({synthetic::kernel("copy(float*)", 8192, 4096, 1024)});
}

json parsed(void (*render)(const Report&, std::ostream&), const Report& report) {
  std::ostringstream out;
  render(report, out);
  return json::parse(out.str());
}

TEST(Json, GivesFiguresAsNumbersWithTheirBasis) {
  const json report = parsed(render_json, one_kernel());
  const json& kernel = report.at("kernels").at(0);
  EXPECT_EQ(report.at("format"), 1);
  EXPECT_EQ(report.at("processes").at(0).at("device_uuid"), "GPU-0");
  EXPECT_EQ(kernel.at("cold").at("dram_read"), 8192 + 1024);
  EXPECT_EQ(kernel.at("cold").at("dram_write_deferred"), 2048);
  EXPECT_EQ(kernel.at("basis").at("total_write"), "estimated");
  EXPECT_EQ(kernel.at("findings").at(0).at("text"), "Threads skip bytes. Read neighbours together.");
}

TEST(Json, LeavesOutWhatIsUnknownAndSaysWhy) {
  Report report = one_kernel();
  report.kernels[0].live.dram_read.value = NAN;
  const json kernel = parsed(render_json, report).at("kernels").at(0);
  EXPECT_FALSE(kernel.at("warm").contains("dram_read"));
  EXPECT_EQ(kernel.at("warm").at("missing").at("dram_read"), "the study budget ran out");
  EXPECT_FALSE(kernel.at("live").contains("dram_read"));
  EXPECT_THAT(kernel.dump(), testing::Not(HasSubstr("null")));
}

TEST(Trace, HasRatesThatFallToZeroInGaps) {
  Report report = one_kernel();
  report.events = {{0, 0, 7, 1500, 2500}};
  std::vector<std::pair<double, double>> reads;
  json slice;
  const json trace = parsed(render_trace, report);
  for (const json& event : trace.at("traceEvents")) {
    if (event.at("name") == "DRAM read (estimated)") reads.emplace_back(event.at("ts"), event.at("args").at("GB/s"));
    if (event.at("ph") == "X") slice = event;
  }
  // 2,000 B in the first microsecond and 4,000 B in the fourth.
  EXPECT_EQ(reads, (std::vector<std::pair<double, double>>{{0, 2}, {1, 0}, {3, 4}, {4, 0}}));
  EXPECT_EQ(slice.at("name"), "copy");
  EXPECT_EQ(slice.at("ts"), 1.5);
  EXPECT_EQ(slice.at("dur"), 2.5);
}

TEST(Text, ShowsLedgersThatAddUpAndExplainsTheirTerms) {
  std::ostringstream out;
  render_text(one_kernel(), out);
  EXPECT_THAT(out.str(), HasSubstr("A synthetic kernel."));
  EXPECT_THAT(out.str(), HasSubstr("Try: Read neighbours together."));
  EXPECT_THAT(out.str(), ContainsRegex("uncoalesced +\\+1,024 +measured\n += cold DRAM read +9,216\n"));
  EXPECT_THAT(out.str(), ContainsRegex("Terms(.|\n)*deferred +Stores that were still in L2"));
}

TEST(Summary, StaysOneScreenForManyKernels) {
  const std::vector<KernelReport> kernels(500, synthetic::kernel(std::string(300, 'k'), 1e6, 1e6, 1e6));
  std::stringstream out;
  render_summary(synthetic::report(kernels), out, {.width = 80});
  size_t lines = 0;
  for (std::string line; std::getline(out, line); ++lines) EXPECT_LE(line.size(), 80U) << line;
  EXPECT_LE(lines, 30U);
  EXPECT_THAT(out.str(), HasSubstr("and 495 more"));
}

TEST(Formats, IgnoreTheStreamsLocale) {
  struct GermanNumbers : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    std::string do_grouping() const override { return "\1"; }
  };
  for (const auto render : {render_json, render_csv, render_trace, render_html}) {
    std::ostringstream plain;
    std::ostringstream german;
    german.imbue(std::locale(std::locale::classic(), new GermanNumbers));
    render(one_kernel(), plain);
    render(one_kernel(), german);
    EXPECT_EQ(plain.str(), german.str());
  }
}

TEST(Trace, LaunchesOfOneStreamThatOverlapGetTracksOfTheirOwn) {
  Report run = synthetic::report({synthetic::kernel("k()", 1e6, 0)});
  run.events = {{0, 0, 7, 5000, 10'000},
                {0, 0, 7, 0, 10'000},
                {0, 0, 7, 8000, 10'000},
                {0, 0, 7, 10'000, 1000},
                {0, 0, 8, 0, 20'000}};
  std::stringstream out;
  render_trace(run, out);
  std::map<int, std::string> names;
  std::vector<std::string> tracks;
  const auto trace = nlohmann::json::parse(out.str());
  for (const auto& event : trace.at("traceEvents")) {
    if (event.at("name") == "thread_name") names[event.at("tid")] = event.at("args").at("name");
    if (event.at("ph") == "X") tracks.push_back(names.at(event.at("tid")));
  }
  EXPECT_EQ(tracks,
            (std::vector<std::string>{"stream 7 (lane 2)", "stream 7", "stream 7 (lane 3)", "stream 7", "stream 8"}));
}

}  // namespace
}  // namespace dramlens::report
