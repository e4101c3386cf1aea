// The saved output of the CUDA sample p2pBandwidthLatencyTest.
#pragma once

#include <string_view>
#include <vector>

#include "doctor/diagnosis.h"

namespace dramlens::doctor {

// Empty if the text has no matrix with peer access on. Throws InputError.
std::vector<collectors::PeerLink> read_peer_matrix(std::string_view text);

}  // namespace dramlens::doctor
