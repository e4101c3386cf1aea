// Graphs and their executable forms.
#pragma once

#include <deque>

#include "tests/fakes/machine/operation.h"

struct CUgraphNode_st {
  CUgraphNodeType type;
  fake::Operation operation;
  CUgraph child = nullptr;  // of a child graph node, or the body of a conditional one
  std::vector<CUgraphNode> dependencies;
  uint64_t id = 0;  // with CUPTI 13.0, the graph's number above the node's
  bool is_enabled = true;
  unsigned turns = 0;              // of a conditional node: how often its body runs
  CUgraphNode original = nullptr;  // in a copy of a graph
};

struct CUgraph_st {
  uint32_t number;
  std::deque<CUgraphNode_st> nodes;  // each after its dependencies
};

struct CUgraphExec_st : CUgraph_st {
  bool is_destroyed = false;
};

namespace fake {

CUgraph create_graph();
CUgraphNode add_node(CUgraph graph, CUgraphNode_st node);
CUgraph clone(CUgraph graph);
CUgraphExec instantiate(CUgraph graph);
// Its nodes run one at a time, in the order in which they were added.
void launch_graph(const CUgraph_st& graph, CUstream stream);

}  // namespace fake
