// How many of a shape's launches each patched one stands for, going by their order and their times.
#pragma once

#include <span>
#include <vector>

#include "profile/profile.h"

namespace dramlens::report {

struct PatchedSpecimen {
  PatchedCall call;
  double bytes = 0;  // its footprint
};

struct LaunchWeights {
  // For each specimen. Where the last launches outgrow the last specimen, these add up to more than the launches.
  std::vector<double> launches;
  // Those that last far longer, or far less long, than any specimen would have.
  double longer = 0;
  double longer_ns = 0;  // their median
  double shorter = 0;
};

// `specimens` and `listed`, the shape's single launches, are in the order of their calls. There is at least one
// specimen.
LaunchWeights weigh_specimens(std::span<const PatchedSpecimen> specimens, uint64_t launches,
                              std::span<const Launch> listed);

}  // namespace dramlens::report
