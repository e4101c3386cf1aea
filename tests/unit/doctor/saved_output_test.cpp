// All figures here are synthetic.
#include "doctor/saved/saved_output.h"

#include <gmock/gmock.h>

#include "doctor/print.h"
#include "report/import/input_text.h"
#include "tests/unit/fuzz_rounds.h"
#include "tests/unit/mutator.h"

namespace dramlens::doctor {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::Pair;

std::string made_up(const std::string& name) {
  return report::read_input(DRAMLENS_SOURCE_DIR "/tests/imports/synthetic-" + name);
}

std::string with_change(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

std::string why_refused(const std::string& text) {
  try {
    diagnose_saved_output(text);
  } catch (const report::InputError& error) {
    return error.what();
  }
  return "accepted";
}

TEST(Nvbandwidth, TextAndJsonShowASlowPairAndASlowHostLink) {
  for (const char* name : {"nvbandwidth.txt", "nvbandwidth.json"}) {
    SCOPED_TRACE(name);
    const Diagnosis diagnosis = diagnose_saved_output("$ ./nvbandwidth\n" + made_up(name) + "$ exit\n");
    const auto& links = diagnosis.facts.links;
    ASSERT_EQ(links.size(), 6U);
    EXPECT_EQ(links[0].on.bytes_per_second, 22e9) << "GPU 1 read from GPU 0";
    EXPECT_EQ(links[0].on.latency_ns, 1100);
    EXPECT_EQ(links[1].can_access, false);
    EXPECT_EQ(diagnosis.facts.host_links.at(2).to_gpu_bytes_per_second, 25.25e9);
    ASSERT_THAT(diagnosis.findings,
                ElementsAre(Field(&PeerFinding::id, "p2p-slow"), Field(&PeerFinding::id, "host-slow")));
    EXPECT_THAT(diagnosis.findings[0].pairs, ElementsAre(Pair(0, 1)));
    EXPECT_EQ(diagnosis.findings[1].text, "GPU 1 copies from the host at 12.50 GB/s, against 25.00 GB/s for its like.");
  }
}

TEST(Nvbandwidth, OtherModelsAreNotCompared) {
  const std::string mixed = with_change(made_up("nvbandwidth.txt"), "1: Synthetic GPU", "1: Older GPU");
  EXPECT_THAT(diagnose_saved_output(mixed).findings, ElementsAre(Field(&PeerFinding::id, "p2p-slow")));
}

TEST(Nvbandwidth, AMatrixAloneWithZerosOnItsDiagonalIsHealthy) {
  const Diagnosis diagnosis =
      diagnose_saved_output("memcpy CE GPU(row) <- GPU(column) bandwidth (GB/s)\n 0 1\n0 0.00 250.00\n1 240.00 0.00\n");
  EXPECT_EQ(diagnosis.facts.links.at(0).on.bytes_per_second, 250e9);
  EXPECT_THAT(diagnosis_text(diagnosis), HasSubstr("healthy"));
}

TEST(Nvbandwidth, ItsOwnFailuresAreFindings) {
  const auto first_finding = [](const std::string& text) { return diagnose_saved_output(text).findings.at(0).id; };
  EXPECT_EQ(first_finding(" Invalid value when checking the pattern at 0x7f00\n" + made_up("nvbandwidth.json")),
            "copy-corrupt");
  EXPECT_EQ(first_finding(R"({"nvbandwidth": {"error": "[CUDA_ERROR_NO_DEVICE]"}})"), "test-failed");
  EXPECT_EQ(first_finding("nvbandwidth Version: v0.8\n[CUDA_ERROR_NO_DEVICE] none in expression cuInit(0)\n"),
            "test-failed");
}

TEST(Topology, IsReadHoweverItWasPasted) {
  const std::string clean = made_up("topology.txt");
  std::string spaced = clean;
  std::ranges::replace(spaced, '\t', ' ');
  for (const std::string& text :
       {clean, spaced, with_change(clean, "\x1b", "?"), clean + clean, "GPU0 GPU1\nGPU0 X OK\nGPU1 OK X\n" + clean}) {
    const Diagnosis diagnosis = diagnose_saved_output(text);
    ASSERT_EQ(diagnosis.facts.topology.size(), 3U);
    EXPECT_THAT(diagnosis.facts.topology[1].routes, ElementsAre(Pair(0, "NV4"), Pair(2, "PHB")));
    EXPECT_THAT(diagnosis_text(diagnosis), testing::AllOf(HasSubstr("4 bonded NVLinks"), Not(HasSubstr("healthy"))));
  }
  EXPECT_THAT(diagnosis_text(diagnose_saved_output("GPU0 CPU Affinity\nGPU0 X 0-7\n")), HasSubstr("one GPU"));
}

TEST(SavedOutput, NamesTheCauseOfEachRefusal) {
  const std::string text = made_up("nvbandwidth.txt");
  const std::string json = made_up("nvbandwidth.json");
  const std::string topology = made_up("topology.txt");
  const std::vector<std::pair<std::string, const char*>> cases{
      {text + text, "two runs"},
      {json + json, "second run"},
      {with_change(text, " 2       N/A       N/A       N/A\n", ""), "lacks"},
      {with_change(text, "     12.50", ""), "line 10: expected row 0, with 3 figures"},
      {with_change(text, "12.50", "fast"), "fast"},
      {json.substr(0, json.size() / 2), "cut short"},
      {"nvbandwidth Version: v0.8\nWaived:\n", "waived"},
      {topology.substr(0, topology.find("\nGPU2")), "lacks some of its rows"},
      {with_change(topology, "PHB", "PBH"), "PBH"},
      {topology + with_change(topology, "NV4", "NV2"), "second machine"},
  };
  for (const auto& [input, cause] : cases) EXPECT_THAT(why_refused(input), HasSubstr(cause));
}

TEST(SavedOutput, ADamagedFileIsJudgedOrRefused) {
  for (const char* name : {"nvbandwidth.txt", "nvbandwidth.json", "topology.txt"}) {
    const std::string original = made_up(name);
    const unsigned rounds = fuzz_rounds(500);
    unsigned refused = 0;
    for (unsigned seed = 0; seed < rounds; ++seed) {
      try {
        const Diagnosis diagnosis = diagnose_saved_output(Mutator(seed).mutate(original));
        const std::string shown = diagnosis_text(diagnosis) + diagnosis_json(diagnosis);
        ASSERT_TRUE(!shown.starts_with('{') && shown.find('\x1b') == std::string::npos) << name << " " << seed;
      } catch (const report::InputError&) {
        ++refused;
      }
    }
    EXPECT_TRUE(refused > 0 && refused < rounds) << name;
  }
}

}  // namespace
}  // namespace dramlens::doctor
