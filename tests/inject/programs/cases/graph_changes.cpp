// Executable graphs that are changed between two launches. A replay of the old nodes would have the wrong traffic.
#include "tests/inject/programs/support/graphs.h"

using namespace programs;

namespace {

constexpr uint64_t double_words = 2 * usual_words;

// Sets `source` to 5, copies it to the first half of `data`, and bumps that half.
struct Chain {
  Chain() {
    const CUDA_MEMSET_NODE_PARAMS setting = memset_node(source, 5);
    const CUDA_MEMCPY3D copying = copy_node(data, source);
    Arguments arguments(data, usual_words);
    const CUDA_KERNEL_NODE_PARAMS bumping = kernel_node(gpu.module.kernel("bump"), arguments.pointers());
    CUgraphNode empty = nullptr;
    check(cuGraphAddMemsetNode(&set, graph, nullptr, 0, &setting, gpu.context));
    check(cuGraphAddMemcpyNode(&copy, graph, &set, 1, &copying, gpu.context));
    check(cuGraphAddEmptyNode(&empty, graph, &copy, 1));
    check(cuGraphAddKernelNode(&bump, graph, &empty, 1, &bumping));
  }

  void launch_change_and_launch(const std::function<void(CUgraphExec)>& change) const {
    const ExecutableGraph executable(graph);
    launch_graph(executable);
    change(executable);
    launch_graph(executable);
    print_words("first half", data);
    print_words("second half", data + usual_bytes);
  }

  Gpu gpu;
  Words source;
  Words data{0, double_words};
  EmptyGraph graph;
  CUgraphNode set = nullptr;
  CUgraphNode copy = nullptr;
  CUgraphNode bump = nullptr;
};

}  // namespace

// In this case and the next, the memset sets 8, the copy goes to the second half, and the kernel bumps both halves.
CASE(graph_nodes_set) {
  const Chain chain;
  chain.launch_change_and_launch([&](CUgraphExec graph) {
    const CUDA_MEMSET_NODE_PARAMS setting = memset_node(chain.source, 8);
    const CUDA_MEMCPY3D copying = copy_node(chain.data + usual_bytes, chain.source);
    Arguments arguments(chain.data, double_words);
    const CUDA_KERNEL_NODE_PARAMS bumping = kernel_node(chain.gpu.module.kernel("bump"), arguments.pointers());
    check(cuGraphExecMemsetNodeSetParams(graph, chain.set, &setting, chain.gpu.context));
    check(cuGraphExecMemcpyNodeSetParams(graph, chain.copy, &copying, chain.gpu.context));
    check(cuGraphExecKernelNodeSetParams(graph, chain.bump, &bumping));
  });
}

CASE(graph_nodes_set_generically) {
  const Chain chain;
  chain.launch_change_and_launch([&](CUgraphExec graph) {
    CUgraphNodeParams setting{CU_GRAPH_NODE_TYPE_MEMSET};
    setting.memset = {chain.source, 0, 8, sizeof(unsigned), usual_words, 1, chain.gpu.context};
    CUgraphNodeParams copying{CU_GRAPH_NODE_TYPE_MEMCPY};
    copying.memcpy = {.copyCtx = chain.gpu.context, .copyParams = copy_node(chain.data + usual_bytes, chain.source)};
    Arguments arguments(chain.data, double_words);
    CUgraphNodeParams bumping{CU_GRAPH_NODE_TYPE_KERNEL};
    bumping.kernel = {
        chain.gpu.module.kernel("bump"), usual_blocks, 1, 1, usual_threads, 1, 1, 0, arguments.pointers()};
    check(cuGraphExecNodeSetParams(graph, chain.set, &setting));
    check(cuGraphExecNodeSetParams(graph, chain.copy, &copying));
    check(cuGraphExecNodeSetParams(graph, chain.bump, &bumping));
  });
}

CASE(graph_node_disabled) {
  const Chain chain;
  chain.launch_change_and_launch([&](CUgraphExec graph) { check(cuGraphNodeSetEnabled(graph, chain.bump, 0)); });
}

// In this case and the next, a bump becomes a fill with 7.
CASE(graph_updated) {
  const Gpu gpu;
  const Words data;
  const ExecutableGraph graph(CapturedGraph([&](CUstream stream) { gpu.bump(data, stream); }));
  launch_graph(graph);
  const CapturedGraph newer([&](CUstream stream) { launch(gpu.module.kernel("fill"), stream, data, usual_words, 7); });
  CUgraphExecUpdateResultInfo outcome{};
  check(cuGraphExecUpdate(graph, newer, &outcome));
  launch_graph(graph);
  print_words("data", data);
}

CASE(graph_child_replaced) {
  const Gpu gpu;
  const Words data;
  const EmptyGraph parent;
  CUgraphNode child = nullptr;
  check(cuGraphAddChildGraphNode(&child, parent, nullptr, 0,
                                 CapturedGraph([&](CUstream stream) { gpu.bump(data, stream); })));
  const ExecutableGraph graph(parent);
  launch_graph(graph);
  const CapturedGraph newer([&](CUstream stream) { launch(gpu.module.kernel("fill"), stream, data, usual_words, 7); });
  check(cuGraphExecChildGraphNodeSetParams(graph, child, newer));
  launch_graph(graph);
  print_words("data", data);
}
