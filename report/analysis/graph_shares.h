// A graph's nodes are studied alone and cold, but the graph is counted as it ran.
#pragma once

#include "report/report.h"

namespace dramlens::report {

// Where the totals of a graph's nodes come to more than its own, gives each a share of that in proportion.
void fit_nodes_into_graphs(std::vector<KernelReport>& entries);

}  // namespace dramlens::report
