// The saved output of the CUDA sample p2pBandwidthLatencyTest.
#pragma once

#include <string>
#include <vector>

#include "doctor/diagnosis.h"

namespace dramlens::doctor {

constexpr size_t max_peer_matrix_bytes = size_t{4} << 20;

// `bytes` are the file's, in any encoding. Throws InputError.
std::vector<collectors::PeerLink> read_peer_matrix(std::string bytes);

}  // namespace dramlens::doctor
