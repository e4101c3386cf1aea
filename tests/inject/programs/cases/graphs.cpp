// Graphs of each form, and work beside a capture.
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "tests/inject/programs/support/graphs.h"

using namespace programs;

namespace {

// A graph of one bump, and whatever `more` adds after it.
void run_bump_graph(const Gpu& gpu, const std::function<void(CUstream)>& more) {
  const Words data;
  instantiate_and_launch(CapturedGraph([&](CUstream stream) {
    gpu.bump(data, stream);
    more(stream);
  }));
  print_words("data", data);
}

}  // namespace

// Each launch adds 5 + 1 to the total.
CASE(graph_chain) {
  const Gpu gpu;
  const Words step;
  const Words total;
  const Words copy;
  instantiate_and_launch(CapturedGraph([&](CUstream stream) {
    check(cuMemsetD8Async(copy, 0, usual_bytes, stream));
    check(cuMemsetD2D16Async(copy, usual_bytes / 2, 0, usual_words, 2, stream));
    check(cuMemsetD32Async(step, 5, usual_words, stream));
    gpu.bump(step, stream);
    check(cuMemcpyDtoDAsync(copy, total, usual_bytes, stream));
    launch(gpu.module.kernel("add"), stream, copy, step, total, usual_words);
  }));
  print_words("total", total);
}

// As frameworks do, it first runs the kernels that it captures: the second number says how many of the two.
CASE(graph_after_warm_up) {
  const Gpu gpu;
  const Words data;
  const Words other;
  const auto enqueue = [&](CUstream stream, uint64_t kernels) {
    if (kernels > 0) gpu.bump(data, stream);
    if (kernels > 1) launch(gpu.module.kernel("fill"), stream, other, usual_words, 7);
  };
  enqueue(nullptr, argument(1, 2));
  check(cuCtxSynchronize());
  instantiate_and_launch(CapturedGraph([&](CUstream stream) { enqueue(stream, 2); }));
  print_words("other", other);
}

CASE(graph_branches) {
  const Gpu gpu;
  const Words other;
  const Stream side;
  const Event event;
  run_bump_graph(gpu, [&](CUstream stream) {
    check(cuEventRecord(event, stream));
    check(cuStreamWaitEvent(side, event, 0));
    launch(gpu.module.kernel("fill"), side, other, usual_words / 2, 1);
    launch(gpu.module.kernel("fill"), stream, other + usual_bytes / 2, usual_words / 2, 1);
    check(cuEventRecord(event, side));
    check(cuStreamWaitEvent(stream, event, 0));
  });
}

CASE(graph_host_node) {
  const Gpu gpu;
  unsigned calls = 0;
  const CUhostFn count = [](void* counter) { ++*static_cast<unsigned*>(counter); };
  run_bump_graph(gpu, [&](CUstream stream) { check(cuLaunchHostFunc(stream, count, &calls)); });
  std::printf("calls: %u\n", calls);
}

CASE(graph_memory_nodes) {
  run_bump_graph(Gpu(), [](CUstream stream) {
    CUdeviceptr scratch = 0;
    check(cuMemAllocAsync(&scratch, usual_bytes, stream));
    check(cuMemFreeAsync(scratch, stream));
  });
}

CASE(graph_signal) {
  const Gpu gpu;
  const Words flag(0, 1);
  run_bump_graph(gpu, [&](CUstream stream) { check(cuStreamWriteValue32(stream, flag, 1, 0)); });
}

CASE(graph_host_copy) {
  const Gpu gpu;
  const Words word(0, 1);
  const HostWords on_host(1);
  run_bump_graph(gpu, [&](CUstream stream) { check(cuMemcpyDtoHAsync(on_host, word, sizeof(unsigned), stream)); });
}

CASE(graph_child) {
  const Gpu gpu;
  const Words data;
  const EmptyGraph parent;
  CUgraphNode node = nullptr;
  check(cuGraphAddChildGraphNode(&node, parent, nullptr, 0,
                                 CapturedGraph([&](CUstream stream) { gpu.bump(data, stream); })));
  instantiate_and_launch(parent);
  print_words("data", data);
}

// Launches of a graph, whose bump is in a child graph, take turns with launches of a kernel.
CASE(graph_beside_kernel) {
  const Gpu gpu;
  const Words data;
  const Words other;
  const EmptyGraph parent;
  CUgraphNode node = nullptr;
  check(cuGraphAddChildGraphNode(&node, parent, nullptr, 0,
                                 CapturedGraph([&](CUstream stream) { gpu.bump(data, stream); })));
  const ExecutableGraph graph(parent);
  for (uint64_t i = 0; i < launches(); ++i) {
    check(cuGraphLaunch(graph, nullptr));
    launch(gpu.module.kernel("fill"), nullptr, other, usual_words, 7);
  }
  print_words("data", data);
  print_words("other", other);
}

namespace {

void run_conditional(CUgraphConditionalNodeType type, unsigned value) {
  const Gpu gpu;
  const Words data;
  const EmptyGraph graph;
  CUgraphNode node = nullptr;
  CUgraphNodeParams condition{CU_GRAPH_NODE_TYPE_CONDITIONAL};
  condition.conditional = {.type = type, .size = 1, .ctx = gpu.context};
  check(cuGraphConditionalHandleCreate(&condition.conditional.handle, graph, gpu.context, value,
                                       CU_GRAPH_COND_ASSIGN_DEFAULT));
  check(cuGraphAddNode(&node, graph, nullptr, nullptr, 0, &condition));
  Arguments arguments(data, usual_words);
  const CUDA_KERNEL_NODE_PARAMS bumping = kernel_node(gpu.module.kernel("bump"), arguments.pointers());
  check(cuGraphAddKernelNode(&node, condition.conditional.phGraph_out[0], nullptr, 0, &bumping));
  instantiate_and_launch(graph);
  print_words("data", data);
}

}  // namespace

CASE(graph_conditional) {
  run_conditional(CU_GRAPH_COND_TYPE_IF, 1);
}

// Only for the fake GPU: on a real one, nothing would end the loop.
CASE(graph_loop) {
  if (std::getenv("FAKE_GPU") == nullptr) std::exit(2);
  run_conditional(CU_GRAPH_COND_TYPE_WHILE, 5);
}

CASE(graph_updatable_by_kernels) {
  const Gpu gpu;
  const Words data;
  instantiate_and_launch(CapturedGraph([&](CUstream stream) {
    CUlaunchAttribute updatable{.id = CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE};
    updatable.value.deviceUpdatableKernelNode.deviceUpdatable = 1;
    const CUlaunchConfig config{usual_blocks, 1, 1, usual_threads, 1, 1, 0, stream, &updatable, 1};
    check(cuLaunchKernelEx(&config, gpu.module.kernel("bump"), Arguments(data, usual_words).pointers(), nullptr));
  }));
  print_words("data", data);
}

CASE(graph_without_kernels) {
  const Gpu gpu;
  const Words data;
  instantiate_and_launch(
      CapturedGraph([&](CUstream stream) { check(cuMemsetD32Async(data, 9, usual_words, stream)); }));
  print_words("data", data);
}

// A replay is waiting when the capture begins, and a new kernel runs in another stream before it ends.
CASE(work_beside_capture) {
  const Gpu gpu;
  const Words data;
  const Words other;
  const Stream beside;
  launch(gpu.module.kernel("add"), nullptr, data, data, other, usual_words);
  check(cuCtxSynchronize());
  const CapturedGraph graph([&](CUstream stream) {
    launch(gpu.module.kernel("fill"), beside, other, usual_words, 7);
    gpu.bump(data, stream);
    // Long enough for a tool's background thread to look at the GPU.
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
  });
  check(cuCtxSynchronize());
  instantiate_and_launch(graph);
  print_words("data", data);
  print_words("other", other);
}

CASE(capture_refused) {
  const Gpu gpu;
  CUgraph none = nullptr;
  print_error("begin", cuStreamBeginCapture(CU_STREAM_LEGACY, CU_STREAM_CAPTURE_MODE_GLOBAL));
  print_error("end", cuStreamEndCapture(Stream(), &none));
  gpu.bump_and_print(Words());
}

// The second number says how the kernel reaches the memory: 0 as an argument, 1 through a description.
CASE(memory_of_generic_node) {
  const Gpu gpu;
  const EmptyGraph graph;
  CUgraphNode node = nullptr;
  CUgraphNodeParams parameters{CU_GRAPH_NODE_TYPE_MEM_ALLOC};
  parameters.alloc = {
      .poolProps = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED, .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}},
      .bytesize = usual_bytes};
  check(cuGraphAddNode(&node, graph, nullptr, nullptr, 0, &parameters));
  check(cuGraphLaunch(ExecutableGraph(graph), nullptr));
  const CUdeviceptr data = parameters.alloc.dptr;
  set_words(data, 0);
  if (argument(1, 0) == 0) return gpu.bump_and_print(data);
  launch(gpu.module.kernel("bump_described"), nullptr, Description(data));
  print_words("data", data);
}
