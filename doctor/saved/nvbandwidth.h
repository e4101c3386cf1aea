// The saved output of NVIDIA's nvbandwidth, as text or JSON.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "doctor/diagnosis.h"

namespace dramlens::doctor {

struct NvbandwidthRun {
  std::vector<collectors::PeerLink> links;  // with peer access on: it measures no others
  std::vector<HostLink> host_links;
  std::vector<PeerFinding> failures;
};

// Nothing if the text is not nvbandwidth's. Throws InputError.
std::optional<NvbandwidthRun> read_nvbandwidth(std::string_view text);

}  // namespace dramlens::doctor
