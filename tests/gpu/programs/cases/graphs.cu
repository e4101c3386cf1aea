// CUDA graphs. Each case runs inside an NVTX range of its name, by which the tests find its graph.
#include <cuda.h>

#include <atomic>
#include <thread>

#include "tests/gpu/programs/bump.h"
#include "tests/gpu/programs/nvtx_range.h"

using namespace samples;

using Graph = Owned<cudaGraph_t, cudaGraphDestroy>;
using GraphExec = Owned<cudaGraphExec_t, cudaGraphExecDestroy>;

// Enough for a whole ledger from a graph that has to be studied in place.
constexpr unsigned many_launches = 64;

namespace {

struct Workbench {
  explicit Workbench(const char* name) : range(name) {}

  template <typename Work>
  Graph capture(Work work) const {
    Graph graph;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    work();
    CHECK(cudaStreamEndCapture(stream, graph.out()));
    return graph;
  }

  void add(BumpKernel kernel) const { launch_bump(kernel, data, stream); }

  void launch(cudaGraphExec_t exec, unsigned launches) const {
    for (unsigned i = 0; i < launches; ++i) {
      CHECK(cudaGraphLaunch(exec, stream));
      CHECK(cudaStreamSynchronize(stream));
    }
  }

  NvtxRange range;
  DeviceArray<unsigned> data{bump_words};
  Stream stream = make_stream();
};

GraphExec instantiate(cudaGraph_t graph) {
  GraphExec exec;
  CHECK(cudaGraphInstantiate(exec.out(), graph, 0));
  return exec;
}

}  // namespace

BUMP_KERNEL(whole_node)
__global__ void half_node(unsigned* data) {
  if (thread_index() < bump_words / 2) data[thread_index()] ^= 0x5a5a;
}
CASE(kernel_nodes, "two kernel nodes, the second with half the traffic") {
  const Workbench bench("kernel_nodes");
  const Graph graph = bench.capture([&] {
    bench.add(whole_node);
    bench.add(half_node);
  });
  bench.launch(instantiate(graph), bump_launches);
  print_bumped(bench.data);
}

BUMP_KERNEL(captured_node)
BUMP_KERNEL(beside_capture)
CASE(capture_beside_thread, "another thread launches a new kernel in the middle of a capture") {
  const Workbench bench("capture_beside_thread");
  const DeviceArray<unsigned> other_data(bump_words);
  const Stream other_stream = make_stream();
  const Graph graph = bench.capture([&] {
    bench.add(captured_node);
    std::thread([&] {
      for (unsigned i = 0; i < bump_launches; ++i) launch_bump(beside_capture, other_data, other_stream);
      CHECK(cudaGetLastError());
    }).join();
    // Long enough for a profiler's own threads to act during the capture too.
    std::this_thread::sleep_for(std::chrono::milliseconds(1200));
  });
  bench.launch(instantiate(graph), bump_launches);
  finish();
  print({{"launches", bump_launches}, {"checksum", bench.data.checksum() + other_data.checksum()}});
}

BUMP_KERNEL(original_node)
__global__ void updated_node(unsigned* data) {
  data[thread_index()] += 7;
}
__global__ void reset_node(unsigned* data) {
  data[thread_index()] *= 5;
}
CASE(updated_graph, "a node changed by cudaGraphExecUpdate, then by setting its parameters") {
  const Workbench bench("updated_graph");
  const Graph original = bench.capture([&] { bench.add(original_node); });
  const GraphExec exec = instantiate(original);
  bench.launch(exec, bump_launches);

  const Graph updated = bench.capture([&] { bench.add(updated_node); });
  cudaGraphExecUpdateResultInfo result{};
  CHECK(cudaGraphExecUpdate(exec, updated, &result));
  bench.launch(exec, bump_launches);

  cudaGraphNode_t node = nullptr;
  size_t nodes = 1;
  CHECK(cudaGraphGetNodes(original, &node, &nodes));
  unsigned* pointer = bench.data;
  void* arguments[] = {&pointer};
  const cudaKernelNodeParams parameters{
      reinterpret_cast<void*>(reset_node), dim3(bump_blocks), dim3(block_size), 0, arguments, nullptr};
  CHECK(cudaGraphExecKernelNodeSetParams(exec, node, &parameters));
  bench.launch(exec, bump_launches);
  print_bumped(bench.data);
}

BUMP_KERNEL(before_host_node)
CASE(host_node, "a graph that calls the host") {
  const Workbench bench("host_node");
  std::atomic<unsigned> calls = 0;
  const cudaHostFn_t count_call = [](void* counter) { ++*static_cast<std::atomic<unsigned>*>(counter); };
  const Graph graph = bench.capture([&] {
    bench.add(before_host_node);
    CHECK(cudaLaunchHostFunc(bench.stream, count_call, &calls));
  });
  bench.launch(instantiate(graph), many_launches);
  print_bumped(bench.data, calls);
}

__global__ void through_scratch(unsigned* data, unsigned* scratch) {
  const size_t i = thread_index();
  bump(data[i]);
  if (i == 0) *scratch = 1;
}
CASE(memory_nodes, "a graph that allocates and frees") {
  const Workbench bench("memory_nodes");
  const Graph graph = bench.capture([&] {
    unsigned* scratch = nullptr;
    CHECK(cudaMallocAsync(&scratch, sizeof(unsigned), bench.stream));
    through_scratch<<<bump_blocks, block_size, 0, bench.stream>>>(bench.data, scratch);
    CHECK(cudaFreeAsync(scratch, bench.stream));
  });
  bench.launch(instantiate(graph), many_launches);
  print_bumped(bench.data, many_launches);
}

BUMP_KERNEL(in_child_graph)
CASE(child_graph, "a graph whose kernel is in a child graph") {
  const Workbench bench("child_graph");
  const Graph child = bench.capture([&] { bench.add(in_child_graph); });
  Graph graph;
  CHECK(cudaGraphCreate(graph.out(), 0));
  cudaGraphNode_t node = nullptr;
  CHECK(cudaGraphAddChildGraphNode(&node, graph, nullptr, 0, child));
  bench.launch(instantiate(graph), many_launches);
  print_bumped(bench.data, many_launches);
}

BUMP_KERNEL(original_child)
BUMP_KERNEL(updated_child)
CASE(updated_child_graph, "a child graph whose kernel is replaced after instantiation") {
  const Workbench bench("updated_child_graph");
  const Graph original = bench.capture([&] { bench.add(original_child); });
  const Graph updated = bench.capture([&] { bench.add(updated_child); });
  Graph graph;
  CHECK(cudaGraphCreate(graph.out(), 0));
  cudaGraphNode_t node = nullptr;
  CHECK(cudaGraphAddChildGraphNode(&node, graph, nullptr, 0, original));
  const GraphExec exec = instantiate(graph);
  bench.launch(exec, many_launches);
  CHECK(cudaGraphExecChildGraphNodeSetParams(exec, node, updated));
  bench.launch(exec, many_launches);
  print_bumped(bench.data, many_launches);
}

BUMP_KERNEL(first_branch)
BUMP_KERNEL(second_branch)
CASE(branches, "two kernel nodes with no edge between them, each on half of the data") {
  const Workbench bench("branches");
  Graph graph;
  CHECK(cudaGraphCreate(graph.out(), 0));
  unsigned* half = bench.data;
  for (const BumpKernel kernel : {first_branch, second_branch}) {
    void* arguments[] = {&half};
    const cudaKernelNodeParams parameters{
        reinterpret_cast<void*>(kernel), dim3(bump_blocks / 2), dim3(block_size), 0, arguments, nullptr};
    cudaGraphNode_t node = nullptr;
    CHECK(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &parameters));
    half += bump_words / 2;
  }
  bench.launch(instantiate(graph), many_launches);
  print_bumped(bench.data, many_launches);
}

template <typename Work>
static GraphExec with_true_condition(const Workbench& bench, Work work) {
  Graph graph;
  CHECK(cudaGraphCreate(graph.out(), 0));
  CUgraphNodeParams parameters{};
  parameters.type = CU_GRAPH_NODE_TYPE_CONDITIONAL;
  CUDA_CONDITIONAL_NODE_PARAMS& condition = parameters.conditional;
  condition.type = CU_GRAPH_COND_TYPE_IF;
  condition.size = 1;
  CHECK(cuCtxGetCurrent(&condition.ctx));
  CHECK(cuGraphConditionalHandleCreate(&condition.handle, graph, condition.ctx, 1, CU_GRAPH_COND_ASSIGN_DEFAULT));
  CUgraphNode node = nullptr;
  CHECK(cuGraphAddNode_v2(&node, graph, nullptr, nullptr, 0, &parameters));

  cudaGraph_t body = condition.phGraph_out[0];
  CHECK(cudaStreamBeginCaptureToGraph(bench.stream, body, nullptr, nullptr, 0, cudaStreamCaptureModeGlobal));
  work();
  CHECK(cudaStreamEndCapture(bench.stream, &body));
  return instantiate(graph);
}

BUMP_KERNEL(conditional_body)
CASE(conditional_node, "a graph whose kernel is in the body of an IF node") {
  const Workbench bench("conditional_node");
  bench.launch(with_true_condition(bench, [&] { bench.add(conditional_body); }), many_launches);
  print_bumped(bench.data, many_launches);
}

BUMP_KERNEL(conditional_stream)
SEPARATE_CASE(conditional_stream, "the same over an array far larger than L2") {
  constexpr size_t bytes = 1024 * mib;
  constexpr size_t words = bytes / sizeof(unsigned);
  constexpr unsigned launches = 8;
  const DeviceArray<unsigned> data(words);
  const Workbench bench("conditional_stream");
  finish();
  const auto add = [&] { conditional_stream<<<words / block_size, block_size, 0, bench.stream>>>(data); };
  bench.launch(with_true_condition(bench, add), launches);
  print({{"bytes", bytes}, {"launches", launches}, {"checksum", checksum(data, mib)}});
}
