#pragma once

#include <vector>

#include "doctor/diagnosis.h"

namespace dramlens::doctor {

// Judges facts.links. The PCI paths in facts.gpus, if there are any, point to the cause.
std::vector<PeerFinding> judge_peer_links(const MachineFacts& facts);

}  // namespace dramlens::doctor
