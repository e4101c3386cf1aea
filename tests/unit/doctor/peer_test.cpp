// p2p-iommu-*.txt hold figures that a user published; every other matrix here is synthetic.
#include <gmock/gmock.h>

#include "doctor/peer_findings.h"
#include "doctor/print.h"
#include "doctor/saved/saved_output.h"
#include "report/import/input_text.h"
#include "tests/unit/mutator.h"

namespace dramlens::doctor {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::Pair;

constexpr const char* whole_run = R"([P2P (Peer-to-Peer) GPU Bandwidth Latency Test]
Device=0 CAN Access Peer Device=1
P2P Connectivity Matrix
     D\D     0     1     2
     0	     1     1     0
     1	     1     1     0
     2	     0     0     1
Unidirectional P2P=Disabled Bandwidth Matrix (GB/s)
   D\D     0      1      2
     0 900.00  11.00  11.00
     1  11.00 900.00  11.00
     2  11.00  11.00 900.00
Unidirectional P2P=Enabled Bandwidth (P2P Writes) Matrix (GB/s)
   D\D     0      1      2
     0 900.00   0.75   0.50
     1  24.00 900.00  11.00
     2  11.00  11.00 900.00
Bidirectional P2P=Enabled Bandwidth Matrix (GB/s)
   D\D     0      1      2
     0 900.00  40.00  20.00
     1  40.00 900.00  20.00
     2  20.00  20.00 900.00
P2P=Enabled Latency (P2P Writes) Matrix (us)
   GPU     0      1      2
     0   1.30   1.50  14.00
     1   1.50   1.30  14.00
     2  14.00  14.00   1.30

   CPU     0      1      2
     0   2.50 900.00   8.00
     1 900.00   2.50   8.00
     2   8.00   8.00   2.50
)";

std::string published(const char* name) {
  return report::read_input(std::string(DRAMLENS_SOURCE_DIR "/tests/imports/") + name);
}

std::vector<PeerFinding> judge(const std::string& text) {
  return diagnose_saved_output(text).findings;
}

std::string refusal_of(const std::string& text) {
  try {
    diagnose_saved_output(text);
  } catch (const report::InputError& error) {
    return error.what();
  }
  return "accepted";
}

PeerFinding slow_pair_behind(const collectors::PciPath& path, bool virtual_machine = false) {
  MachineFacts facts{.host = {.virtual_machine = virtual_machine}};
  facts.links = {{.from = 0, .to = 1, .can_access = true, .off = {14e3}, .on = {49e6}}};
  facts.gpus = {{.device = {.ordinal = 0}, .pci = path},
                {.device = {.ordinal = 1}, .pci = path},
                {.device = {.ordinal = 2}, .pci = {collectors::Iommu::translating, true, {"0000:99:00.0"}}}};
  return judge_peer_links(facts).at(0);
}

TEST(PeerMatrix, NamesThePathologicalPairsOfThePublishedMachine) {
  const std::vector<PeerFinding> findings = judge(published("p2p-iommu-on.txt"));
  ASSERT_EQ(findings.size(), 1U);
  EXPECT_EQ(findings[0].id, "p2p-slow");
  EXPECT_THAT(findings[0].pairs, ElementsAre(Pair(0, 1), Pair(2, 3), Pair(4, 5), Pair(6, 7)));
  EXPECT_THAT(findings[0].text, AllOf(HasSubstr("49.4 ms"), HasSubstr("IOMMU"), HasSubstr("ACS")));
}

TEST(PeerMatrix, FindsTheSameMachineHealthyWithoutItsIommu) {
  EXPECT_THAT(judge(published("p2p-iommu-off.txt")), IsEmpty());
}

TEST(PeerMatrix, JudgesOneWayBandwidthOfPairsWithAccessOnly) {
  const std::vector<PeerFinding> findings = judge(whole_run);
  ASSERT_EQ(findings.size(), 1U);
  EXPECT_THAT(findings[0].pairs, ElementsAre(Pair(0, 1)));
  EXPECT_THAT(findings[0].text, AllOf(HasSubstr("0.75 GB/s"), HasSubstr("11.00 GB/s"), Not(HasSubstr("small copy"))));
}

TEST(PeerMatrix, ReadsAQuotedCopyWithDecimalCommas) {
  const std::vector<collectors::PeerLink> links =
      diagnose_saved_output("> P2P=Enabled Latency Matrix (us)\r\n> D\\D 0 1\r\n> 0 1,30 1,50\r\n> 1 49354,72 1,30\r\n")
          .facts.links;
  ASSERT_EQ(links.size(), 2U);
  EXPECT_DOUBLE_EQ(*links[0].on.latency_ns, 1500);
  EXPECT_DOUBLE_EQ(*links[1].on.latency_ns, 49354720);
}

TEST(PeerMatrix, NamesTheCauseOfEachRefusal) {
  const std::string title = "P2P=Enabled Latency Matrix (us)\n";
  EXPECT_THAT(refusal_of("hello"), HasSubstr("P2P=Enabled"));
  EXPECT_THAT(refusal_of(title + "GPU 0\n0 1.3\n"), HasSubstr("one GPU"));
  EXPECT_THAT(refusal_of(title + "GPU 0 1\n0 1.3 1.5\n"), HasSubstr("lacks"));
  EXPECT_THAT(refusal_of(title + "GPU 0 1\n0 1.3\n"), HasSubstr("line 3"));
  EXPECT_THAT(refusal_of(title + "GPU 0 1\n0 1.3 fast\n"), HasSubstr("fast"));
  EXPECT_THAT(refusal_of(published("p2p-iommu-on.txt") + published("p2p-iommu-off.txt")), HasSubstr("two runs"));
}

TEST(PeerMatrix, ADamagedFileIsJudgedOrRefused) {
  for (const std::string& original : {published("p2p-iommu-on.txt"), std::string(whole_run)}) {
    unsigned judged = 0;
    for (unsigned seed = 0; seed < 3000; ++seed) {
      try {
        const Diagnosis diagnosis = diagnose_saved_output(Mutator(seed).mutate(original));
        ASSERT_THAT(diagnosis_text(diagnosis), HasSubstr("from \\ to")) << "seed " << seed;
        ++judged;
      } catch (const report::InputError&) {
        continue;
      }
    }
    EXPECT_GT(judged, 0U);
  }
}

TEST(PeerFindings, BlameOnlyWhatSysfsLeavesOpen) {
  const PeerFinding iommu = slow_pair_behind({collectors::Iommu::translating, true});
  EXPECT_THAT(iommu.text, AllOf(HasSubstr("for GPU 0, 1."), HasSubstr("ACS redirects nothing")));
  EXPECT_THAT(iommu.next_step, AllOf(HasSubstr("iommu=pt"), Not(HasSubstr("ACS"))));

  const PeerFinding acs = slow_pair_behind({collectors::Iommu::off, true, {"0000:18:08.0"}});
  EXPECT_THAT(acs.text, HasSubstr("at 0000:18:08.0."));
  EXPECT_THAT(acs.next_step, AllOf(HasSubstr("ACS"), Not(HasSubstr("IOMMU"))));

  EXPECT_THAT(slow_pair_behind({collectors::Iommu::passthrough, false}).text, HasSubstr("ACS is unknown"));
  EXPECT_THAT(slow_pair_behind({collectors::Iommu::off, true}).next_step, HasSubstr("width and speed"));
  EXPECT_THAT(slow_pair_behind({}, true).next_step, AllOf(HasSubstr("virtual machine"), Not(HasSubstr("iommu=off"))));
}

TEST(PeerFindings, DoNotBlamePeerAccessForAMachineThatIsSlowWithoutIt) {
  EXPECT_THAT(judge_peer_links({.links = {{.from = 0, .to = 1, .off = {300e3, 0.4e9}, .on = {200e3, 0.5e9}}}}),
              IsEmpty());
}

TEST(PeerFindings, TellAFailureWithPeerAccessFromOneBeforeIt) {
  collectors::PeerLink link{.from = 0, .to = 1, .can_access = true, .problem = "out of memory"};
  EXPECT_THAT(judge_peer_links({.links = {link}}), IsEmpty());
  link.off = {14e3, 11e9, true};
  EXPECT_EQ(judge_peer_links({.links = {link}}).at(0).id, "p2p-failed");
}

}  // namespace
}  // namespace dramlens::doctor
