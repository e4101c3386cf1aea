// A graph's nodes are studied alone and cold, but the graph is counted as it ran.
#pragma once

#include "report/evidence.h"

namespace dramlens::report {

// Where the totals of a graph's nodes come to more than its own, gives each a share of that in proportion.
void fit_nodes_into_graphs(std::vector<KernelReport>& entries);

// The same shares, before the nodes are explained: their times are those inside their graphs. For the graphs and
// nodes of one model of GPU.
void note_shares_in_graphs(const std::vector<Evidence*>& evidence);

}  // namespace dramlens::report
