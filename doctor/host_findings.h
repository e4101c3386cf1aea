#pragma once

#include <vector>

#include "doctor/diagnosis.h"

namespace dramlens::doctor {

// Finds GPUs whose copies to or from the host are much slower than those of their like.
std::vector<PeerFinding> judge_host_links(const std::vector<HostLink>& links);

}  // namespace dramlens::doctor
