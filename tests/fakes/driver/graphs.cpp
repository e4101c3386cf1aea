// Building a graph, and questions about it.
#include "tests/fakes/driver/call.h"
#include "tests/fakes/driver/pools.h"
#include "tests/fakes/machine/code.h"
#include "tests/fakes/machine/graph.h"

using namespace fake;

namespace {

CUgraphNode add(CUgraph graph, const CUgraphNode* dependencies, size_t count, CUgraphNode_st node) {
  node.dependencies.assign(dependencies, dependencies + count);
  return add_node(graph, std::move(node));
}

template <class Parameters>
CUgraphNode_st allocating_node(Parameters& allocation) {
  allocation.dptr = allocate_from(default_pool(gpu_at(allocation.poolProps.location.id)), allocation.bytesize);
  return {CU_GRAPH_NODE_TYPE_MEM_ALLOC};
}

CUgraphNode_st conditional_node(CUDA_CONDITIONAL_NODE_PARAMS& conditional) {
  static auto& bodies = *new std::deque<CUgraph>();
  if (conditional.size != 1) fail("only conditional nodes with one body are modelled");
  const auto value = static_cast<unsigned>(conditional.handle);
  const unsigned turns = conditional.type == CU_GRAPH_COND_TYPE_WHILE ? value : std::min(value, 1U);
  conditional.phGraph_out = &bodies.emplace_back(create_graph());
  return {.type = CU_GRAPH_NODE_TYPE_CONDITIONAL, .child = bodies.back(), .turns = turns};
}

template <class Kind>
Kind& operation_of(CUgraphNode node) {
  require(std::holds_alternative<Kind>(node->operation));
  return std::get<Kind>(node->operation);
}

}  // namespace

CUresult cuGraphCreate(CUgraph* graph, unsigned flags) {
  return DRIVER_CALL(cuGraphCreate, graph, flags)([&] { *graph = create_graph(); });
}

// Executable graphs refer to their original nodes, so these stay, but hold nothing that could be read any more.
CUresult cuGraphDestroy(CUgraph graph) {
  return DRIVER_CALL(cuGraphDestroy, graph)([&] {
    for (CUgraphNode_st& node : graph->nodes) node.operation = Marker{};
  });
}

CUresult cuGraphAddKernelNode_v2(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                                 const CUDA_KERNEL_NODE_PARAMS* kernel) {
  return DRIVER_CALL(cuGraphAddKernelNode_v2, node, graph, after, count, kernel)([&] {
    *node = add(graph, after, count, {CU_GRAPH_NODE_TYPE_KERNEL, make_launch(current_context(), *kernel)});
  });
}

CUresult cuGraphAddMemcpyNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                              const CUDA_MEMCPY3D* copy, CUcontext context) {
  return DRIVER_CALL(cuGraphAddMemcpyNode, node, graph, after, count, copy, context)([&] {
    *node = add(graph, after, count, {CU_GRAPH_NODE_TYPE_MEMCPY, *copy});
  });
}

CUresult cuGraphAddMemsetNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                              const CUDA_MEMSET_NODE_PARAMS* set, CUcontext context) {
  return DRIVER_CALL(cuGraphAddMemsetNode, node, graph, after, count, set, context)([&] {
    *node = add(graph, after, count, {CU_GRAPH_NODE_TYPE_MEMSET, *set});
  });
}

CUresult cuGraphAddEmptyNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count) {
  return DRIVER_CALL(cuGraphAddEmptyNode, node, graph, after,
                     count)([&] { *node = add(graph, after, count, {CU_GRAPH_NODE_TYPE_EMPTY}); });
}

CUresult cuGraphAddChildGraphNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                                  CUgraph child) {
  return DRIVER_CALL(cuGraphAddChildGraphNode, node, graph, after, count, child)(
      [&] { *node = add(graph, after, count, {.type = CU_GRAPH_NODE_TYPE_GRAPH, .child = clone(child)}); });
}

CUresult cuGraphAddMemAllocNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                                CUDA_MEM_ALLOC_NODE_PARAMS* allocation) {
  return DRIVER_CALL(cuGraphAddMemAllocNode, node, graph, after, count,
                     allocation)([&] { *node = add(graph, after, count, allocating_node(*allocation)); });
}

CUresult cuGraphAddNode_v2(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, const CUgraphEdgeData* kinds,
                           size_t count, CUgraphNodeParams* parameters) {
  return DRIVER_CALL(cuGraphAddNode_v2, node, graph, after, kinds, count, parameters)([&] {
    const bool allocates = parameters->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC;
    if (!allocates && parameters->type != CU_GRAPH_NODE_TYPE_CONDITIONAL) fail("adding this node is not modelled");
    *node = add(graph, after, count,
                allocates ? allocating_node(parameters->alloc) : conditional_node(parameters->conditional));
  });
}

// No twin sets a condition, so the handle is simply its default value, and a loop takes that many turns.
CUresult cuGraphConditionalHandleCreate(CUgraphConditionalHandle* handle, CUgraph graph, CUcontext context,
                                        unsigned value, unsigned flags) {
  return DRIVER_CALL(cuGraphConditionalHandleCreate, handle, graph, context, value, flags)([&] { *handle = value; });
}

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode* nodes, size_t* count) {
  return DRIVER_CALL(cuGraphGetNodes, graph, nodes, count)([&] {
    *count = nodes != nullptr ? std::min(*count, graph->nodes.size()) : graph->nodes.size();
    for (size_t i = 0; nodes != nullptr && i < *count; ++i) nodes[i] = &graph->nodes[i];
  });
}

CUresult cuGraphGetEdges_v2(CUgraph graph, CUgraphNode* from, CUgraphNode* to, CUgraphEdgeData* kinds, size_t* count) {
  return DRIVER_CALL(cuGraphGetEdges_v2, graph, from, to, kinds, count)([&] {
    const size_t room = from != nullptr ? *count : 0;
    size_t edges = 0;
    for (CUgraphNode_st& node : graph->nodes) {
      for (CUgraphNode dependency : node.dependencies) {
        const size_t edge = edges++;
        if (edge >= room) continue;
        from[edge] = dependency;
        to[edge] = &node;
        if (kinds != nullptr) kinds[edge] = {};
      }
    }
    *count = from != nullptr ? std::min(room, edges) : edges;
  });
}

CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType* type) {
  return DRIVER_CALL(cuGraphNodeGetType, node, type)([&] { *type = node->type; });
}

CUresult cuGraphChildGraphNodeGetGraph(CUgraphNode node, CUgraph* child) {
  return DRIVER_CALL(cuGraphChildGraphNodeGetGraph, node, child)([&] {
    require(node->type == CU_GRAPH_NODE_TYPE_GRAPH);
    *child = node->child;
  });
}

CUresult cuGraphKernelNodeGetParams_v2(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS* parameters) {
  return DRIVER_CALL(cuGraphKernelNodeGetParams_v2, node, parameters)([&] {
    auto& launch = operation_of<KernelLaunch>(node);
    launch.argument_pointers.clear();
    for (const Twin::Parameter& parameter : launch.shape.func->twin->parameters) {
      launch.argument_pointers.push_back(launch.arguments.data() + parameter.offset);
    }
    *parameters = launch.shape;
    parameters->kernelParams = launch.argument_pointers.data();
  });
}

CUresult cuGraphKernelNodeGetAttribute(CUgraphNode node, CUkernelNodeAttrID attribute, CUkernelNodeAttrValue* value) {
  return DRIVER_CALL(cuGraphKernelNodeGetAttribute, node, attribute, value)([&] {
    const auto& attributes = operation_of<KernelLaunch>(node).attributes;
    *value = attributes.contains(attribute) ? attributes.at(attribute) : CUkernelNodeAttrValue{};
  });
}

CUresult cuGraphMemsetNodeGetParams(CUgraphNode node, CUDA_MEMSET_NODE_PARAMS* parameters) {
  return DRIVER_CALL(cuGraphMemsetNodeGetParams, node, parameters)([&] { *parameters = operation_of<Memset>(node); });
}

CUresult cuGraphMemcpyNodeGetParams(CUgraphNode node, CUDA_MEMCPY3D* parameters) {
  return DRIVER_CALL(cuGraphMemcpyNodeGetParams, node, parameters)([&] { *parameters = operation_of<Copy>(node); });
}
