// The evidence in one profile, shape by shape.
#pragma once

#include "report/analysis/readings.h"

namespace dramlens::report {

// At index N, what is known of shape N + 1: more than one Evidence if its launches' traffic differs, and none if it was
// never launched.
std::vector<std::vector<Evidence>> gather_variants(const Profile& profile, const Readings& readings);

}  // namespace dramlens::report
