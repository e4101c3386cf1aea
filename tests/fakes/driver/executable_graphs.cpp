// Instantiating, changing and launching a graph.
#include <algorithm>

#include "tests/fakes/driver/call.h"
#include "tests/fakes/machine/graph.h"

using namespace fake;

namespace {

CUgraphExec_st& existing(CUgraphExec graph) {
  if (graph->is_destroyed) fail("an executable graph was used after it was destroyed");
  return *graph;
}

CUgraphNode_st& node_in(CUgraphExec graph, CUgraphNode original) {
  const auto found = std::ranges::find(existing(graph).nodes, original, &CUgraphNode_st::original);
  require(found != graph->nodes.end());
  return *found;
}

void replace(CUgraphNode_st& node, Operation operation) {
  require(node.operation.index() == operation.index());
  if (auto* launch = std::get_if<KernelLaunch>(&operation)) {
    launch->attributes = std::get<KernelLaunch>(node.operation).attributes;
  }
  node.operation = std::move(operation);
}

void update(CUgraph_st& graph, const CUgraph_st& newer) {
  require(std::ranges::equal(graph.nodes, newer.nodes, {}, &CUgraphNode_st::type, &CUgraphNode_st::type),
          CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    graph.nodes[i].operation = newer.nodes[i].operation;
    if (graph.nodes[i].child != nullptr) update(*graph.nodes[i].child, *newer.nodes[i].child);
  }
}

Operation operation_from(const CUgraphNodeParams& given) {
  const CUDA_KERNEL_NODE_PARAMS_v3& kernel = given.kernel;
  const CUDA_MEMSET_NODE_PARAMS_v2& set = given.memset;
  switch (given.type) {
    case CU_GRAPH_NODE_TYPE_MEMCPY: return given.memcpy.copyParams;
    case CU_GRAPH_NODE_TYPE_MEMSET:
      return Memset{set.dst, set.pitch, set.value, set.elementSize, set.width, set.height};
    case CU_GRAPH_NODE_TYPE_KERNEL:
      return make_launch(current_context(), {kernel.func, kernel.gridDimX, kernel.gridDimY, kernel.gridDimZ,
                                             kernel.blockDimX, kernel.blockDimY, kernel.blockDimZ,
                                             kernel.sharedMemBytes, kernel.kernelParams, kernel.extra, kernel.kern});
    default: fail("changing this kind of node is not modelled");
  }
}

}  // namespace

CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph, unsigned long long flags) {
  return DRIVER_CALL(cuGraphInstantiateWithFlags, executable, graph, flags)([&] { *executable = instantiate(graph); });
}

CUresult cuGraphExecDestroy(CUgraphExec graph) {
  return DRIVER_CALL(cuGraphExecDestroy, graph)([&] { existing(graph).is_destroyed = true; });
}

CUresult cuGraphLaunch(CUgraphExec graph, CUstream handle) {
  return DRIVER_CALL(cuGraphLaunch, graph, handle)([&] {
    CUstream stream = resolve(handle);
    if (stream->end.capture) fail("capturing a graph's launch is not modelled");
    launch_graph(existing(graph), stream);
  });
}

CUresult cuGraphExecUpdate_v2(CUgraphExec graph, CUgraph newer, CUgraphExecUpdateResultInfo* outcome) {
  return DRIVER_CALL(cuGraphExecUpdate_v2, graph, newer, outcome)([&] {
    *outcome = {CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED};
    update(existing(graph), *newer);
    *outcome = {CU_GRAPH_EXEC_UPDATE_SUCCESS};
  });
}

CUresult cuGraphExecKernelNodeSetParams_v2(CUgraphExec graph, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS* kernel) {
  return DRIVER_CALL(cuGraphExecKernelNodeSetParams_v2, graph, node,
                     kernel)([&] { replace(node_in(graph, node), make_launch(current_context(), *kernel)); });
}

CUresult cuGraphExecMemcpyNodeSetParams(CUgraphExec graph, CUgraphNode node, const CUDA_MEMCPY3D* copy,
                                        CUcontext context) {
  return DRIVER_CALL(cuGraphExecMemcpyNodeSetParams, graph, node, copy,
                     context)([&] { replace(node_in(graph, node), *copy); });
}

CUresult cuGraphExecMemsetNodeSetParams(CUgraphExec graph, CUgraphNode node, const CUDA_MEMSET_NODE_PARAMS* set,
                                        CUcontext context) {
  return DRIVER_CALL(cuGraphExecMemsetNodeSetParams, graph, node, set,
                     context)([&] { replace(node_in(graph, node), *set); });
}

CUresult cuGraphExecChildGraphNodeSetParams(CUgraphExec graph, CUgraphNode node, CUgraph child) {
  return DRIVER_CALL(cuGraphExecChildGraphNodeSetParams, graph, node, child)([&] {
    require(node_in(graph, node).child != nullptr);
    update(*node_in(graph, node).child, *child);
  });
}

CUresult cuGraphExecNodeSetParams(CUgraphExec graph, CUgraphNode node, CUgraphNodeParams* parameters) {
  return DRIVER_CALL(cuGraphExecNodeSetParams, graph, node,
                     parameters)([&] { replace(node_in(graph, node), operation_from(*parameters)); });
}

CUresult cuGraphNodeSetEnabled(CUgraphExec graph, CUgraphNode node, unsigned is_enabled) {
  return DRIVER_CALL(cuGraphNodeSetEnabled, graph, node,
                     is_enabled)([&] { node_in(graph, node).is_enabled = is_enabled != 0; });
}
