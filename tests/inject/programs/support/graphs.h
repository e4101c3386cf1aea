// Building and running graphs.
#pragma once

#include <functional>

#include "tests/inject/programs/support/launch.h"

namespace programs {

// What `enqueue` puts into the stream that it is given.
struct CapturedGraph : Graph {
  explicit CapturedGraph(const std::function<void(CUstream)>& enqueue) {
    const Stream stream;
    check(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    enqueue(stream);
    check(cuStreamEndCapture(stream, out()));
  }
};

struct EmptyGraph : Graph {
  EmptyGraph() { check(cuGraphCreate(out(), 0)); }
};

inline void launch_graph(CUgraphExec graph) {
  for (uint64_t i = 0; i < launches(); ++i) check(cuGraphLaunch(graph, nullptr));
  check(cuCtxSynchronize());
}

inline void instantiate_and_launch(CUgraph graph) {
  launch_graph(ExecutableGraph(graph));
}

inline CUDA_KERNEL_NODE_PARAMS kernel_node(CUfunction kernel, void** arguments) {
  return {kernel, usual_blocks, 1, 1, usual_threads, 1, 1, 0, arguments};
}

inline CUDA_MEMCPY3D copy_node(CUdeviceptr to, CUdeviceptr from) {
  return {.srcMemoryType = CU_MEMORYTYPE_DEVICE,
          .srcDevice = from,
          .dstMemoryType = CU_MEMORYTYPE_DEVICE,
          .dstDevice = to,
          .WidthInBytes = usual_bytes,
          .Height = 1,
          .Depth = 1};
}

inline CUDA_MEMSET_NODE_PARAMS memset_node(CUdeviceptr to, unsigned value) {
  return {to, 0, value, sizeof(unsigned), usual_words, 1};
}

}  // namespace programs
