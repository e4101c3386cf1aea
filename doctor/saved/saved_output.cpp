#include "doctor/saved/saved_output.h"

#include "doctor/host_findings.h"
#include "doctor/peer_findings.h"
#include "doctor/saved/nvbandwidth.h"
#include "doctor/saved/peer_matrix.h"
#include "doctor/saved/topology.h"
#include "report/import/input_text.h"

namespace dramlens::doctor {

Diagnosis diagnose_saved_output(std::string bytes) {
  const std::string text = report::decode_text(std::move(bytes));
  Diagnosis diagnosis;
  MachineFacts& facts = diagnosis.facts;
  facts.links = read_peer_matrix(text);
  facts.topology = read_topology(text);
  if (std::optional<NvbandwidthRun> run = read_nvbandwidth(text)) {
    if (!facts.links.empty()) {
      throw report::InputError(
          "the file holds results of both nvbandwidth and p2pBandwidthLatencyTest. Put each in a file of its own");
    }
    facts.links = std::move(run->links);
    facts.host_links = std::move(run->host_links);
    diagnosis.findings = std::move(run->failures);
  }
  if (facts.links.empty() && facts.host_links.empty() && facts.topology.empty() && diagnosis.findings.empty()) {
    throw report::InputError(
        "found no \"P2P=Enabled\" matrix of p2pBandwidthLatencyTest, no result of nvbandwidth and no table of "
        "`nvidia-smi topo -m`. A profiler's output goes to `dramlens import`");
  }
  for (const auto& findings : {judge_peer_links(facts), judge_host_links(facts.host_links)}) {
    diagnosis.findings.insert(diagnosis.findings.end(), findings.begin(), findings.end());
  }
  return diagnosis;
}

}  // namespace dramlens::doctor
