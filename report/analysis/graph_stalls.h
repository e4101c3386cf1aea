// In the pass that patches kernels, tracing is off, but a graph's next launch is still traced and takes some 12 ms
// longer. A launch after it gets no record instead. That time is the profiler's, not the graph's.
#pragma once

#include "profile/profile.h"

namespace dramlens::report {

// The profile's tallies, with those launches counted as untimed.
std::vector<Tally> tallies_without_graph_stalls(const Profile& profile);

}  // namespace dramlens::report
