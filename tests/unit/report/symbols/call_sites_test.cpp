// This program records its own frames, as the library would, and the report's code names them.
#include "report/symbols/call_sites.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <fstream>

#include "record/scopes/native_scopes.h"

namespace dramlens::report {
namespace {

namespace fs = std::filesystem;

constexpr int line_of_launch = __LINE__ + 7;

[[gnu::noinline]] Id cuda_wrapper(record::NativeScopes& scopes) {
  return scopes.here();
}

[[gnu::noinline]] Id fill(record::NativeScopes& scopes, int depth) {
  return depth > 0 ? fill(scopes, depth - 1) : cuda_wrapper(scopes);
}

[[gnu::noinline]] Id set_up(record::NativeScopes& scopes) {
  return fill(scopes, 2);
}

class CallSiteNames : public testing::Test {
 protected:
  void SetUp() override {
    fs::create_directories(folder);
    record::Recorder recorder([](const std::string&) {});
    record::NativeScopes scopes(recorder);
    Id scope = set_up(scopes);
    recorder.add_shape({.name = "_Z3addPf"});
    recorded = recorder.take_changes().value();
    // The two innermost frames are dramlens's own, which are left out when they are in the library.
    for (int i = 0; i < 2; ++i) scope = recorded.scopes.at(scope - 1).parent;
    recorded.shapes[0].scope = scope;
    recorded.windows = {{.id = 1, .scope = scope}, {.id = 2, .name = "weights", .scope = scope}};
  }
  void TearDown() override { fs::remove_all(folder); }

  Profile named() const {
    Profile profile = recorded;
    CallSites sites;
    sites.name(profile, folder / "run.dramlens");
    sites.save();
    return profile;
  }

  const std::string functions = "fill < set_up < SetUp (symbols_tests)";
  const fs::path folder = testing::TempDir() + "dramlens-symbols-" + std::to_string(getpid());
  Profile recorded;
};

TEST_F(CallSiteNames, AreTheProgramsOwnFunctionsOnceEachAndTheLine) {
  const Profile profile = named();
  EXPECT_EQ(profile.shapes[0].call_site, fmt::format("{} at call_sites_test.cpp:{}", functions, line_of_launch));
  EXPECT_EQ(profile.windows[0].name, functions);
  EXPECT_EQ(profile.windows[1].name, "weights");
}

TEST_F(CallSiteNames, OutlastTheProgramsFile) {
  named();
  for (CodeFile& file : recorded.code_files) file.path = folder / fs::path(file.path).filename();
  EXPECT_EQ(named().windows[0].name, functions);
}

TEST_F(CallSiteNames, NeverComeFromAnotherBuild) {
  for (CodeFile& file : recorded.code_files) file.identity += "00";
  EXPECT_THAT(named().windows[0].name, testing::MatchesRegex("symbols_tests\\+0x[0-9a-f]+"));
}

TEST_F(CallSiteNames, DoWithoutADamagedCache) {
  for (const char* damaged : {"", "{", "[1]", R"({"a": [[1, {"function": 2}]]})"}) {
    std::ofstream(folder / "symbols.json") << damaged;
    EXPECT_EQ(named().windows[0].name, functions) << damaged;
  }
}

TEST(HostFunctionNames, LackWhatCompilersAdd) {
  EXPECT_EQ(host_function_name("_ZN2at4copyERi.isra.0"), "copy");
  EXPECT_EQ(host_function_name("_ZNK6Engine7executeEi"), "execute");
  EXPECT_EQ(host_function_name("_ZZN2at3addEiENKUlvE_clEv.cold"), "add");
  EXPECT_EQ(host_function_name("main.part.0"), "main");
}

}  // namespace
}  // namespace dramlens::report
