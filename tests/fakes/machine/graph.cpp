#include "tests/fakes/machine/graph.h"

#include <utility>

#include "tests/fakes/machine/queue.h"
#include "tests/fakes/machine/tool.h"

namespace fake {
namespace {

uint32_t next_number() {
  static uint32_t last = 0;
  return ++last;
}

// cupti_callbacks.h. A copy is announced both as created and as cloned.
void announce_node(CUpti_CallbackId id, CUgraph graph, CUgraphNode node) {
  CUpti_GraphData data{.graph = graph, .node = node, .originalNode = node->original, .nodeType = node->type};
  announce_resource(id, top_context(), &data);
}

void copy_nodes(CUgraph from, CUgraph to) {
  std::map<CUgraphNode, CUgraphNode> copies;
  for (CUgraphNode_st& node : from->nodes) {
    CUgraphNode copy = copies[&node] = add_node(to, node);
    copy->original = &node;
    announce_node(CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED, to, copy);
    if (node.child != nullptr) copy->child = clone(node.child);
    for (CUgraphNode& dependency : copy->dependencies) dependency = copies.at(dependency);
  }
}

}  // namespace

CUgraph create_graph() {
  static auto& all = *new std::deque<CUgraph_st>();
  return &all.emplace_back(CUgraph_st{next_number()});
}

CUgraphNode add_node(CUgraph graph, CUgraphNode_st node) {
  node.id = uint64_t{graph->number} << 32U | graph->nodes.size();
  node.original = nullptr;
  CUgraphNode added = &graph->nodes.emplace_back(std::move(node));
  announce_node(CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, graph, added);
  return added;
}

CUgraph clone(CUgraph graph) {
  CUgraph copy = create_graph();
  copy_nodes(graph, copy);
  return copy;
}

CUgraphExec instantiate(CUgraph graph) {
  static auto& all = *new std::deque<CUgraphExec_st>();
  CUgraphExec executable = &all.emplace_back(CUgraphExec_st{{next_number()}});
  copy_nodes(graph, executable);
  return executable;
}

void launch_graph(const CUgraph_st& graph, CUstream stream) {
  for (const CUgraphNode_st& node : graph.nodes) {
    if (!node.is_enabled) continue;
    if (node.type == CU_GRAPH_NODE_TYPE_CONDITIONAL) {
      // CUPTI 13.0 does not tie its records of the work inside a conditional node to the graph's launch.
      const uint32_t outside = std::exchange(caller().correlation, 0);
      for (unsigned turn = 0; turn < node.turns; ++turn) launch_graph(*node.child, stream);
      caller().correlation = outside;
    } else if (node.child != nullptr) {
      launch_graph(*node.child, stream);
    } else {
      enqueue(stream, node.operation, node.id);
    }
  }
}

}  // namespace fake
