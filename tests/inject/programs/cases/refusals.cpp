// Programs and kernels that are not safe to replay.
#include <unistd.h>

#include <future>
#include <thread>

#include "tests/inject/programs/support/graphs.h"
#include "tests/inject/programs/support/mapping.h"

using namespace programs;

namespace {

void run_kernel_of(const char* module_name, const char* kernel) {
  const PrimaryContext context;
  const Module module(module_name);
  const Words data;
  for (uint64_t i = 0; i < launches(); ++i) launch(module.kernel(kernel), nullptr, data, usual_words);
  print_words("data", data);
}

}  // namespace

CASE(printing) {
  run_kernel_of("plain", "bump_and_print");
}

CASE(device_heap) {
  run_kernel_of("heap", "bump_with_heap");
}

CASE(child_kernel) {
  run_kernel_of("parent", "bump_by_child");
}

// Nothing is read back by the variable's name, which the driver may not know.
CASE(variable_unread) {
  const PrimaryContext context;
  const Module module("variables");
  for (uint64_t i = 0; i < launches(); ++i) launch(module.kernel("bump_variable"), nullptr);
  print_error("wait", cuCtxSynchronize());
}

CASE(surface) {
  const Gpu gpu;
  const Array array(64, 64);
  CUDA_RESOURCE_DESC resource{CU_RESOURCE_TYPE_ARRAY};
  resource.res.array.hArray = array;
  const Words data;
  {
    Owned<CUsurfObject, cuSurfObjectDestroy> surface;
    check(cuSurfObjectCreate(surface.out(), &resource));
    gpu.bump_and_print(data);
  }
  launch(gpu.module.kernel("fill"), nullptr, data, usual_words, 0);
}

CASE(managed) {
  const Gpu gpu;
  DeviceMemory data;
  check(cuMemAllocManaged(data.out(), usual_bytes, CU_MEM_ATTACH_GLOBAL));
  set_words(data, 0);
  check(cuMemPrefetchAsync(data, usual_bytes, {CU_MEM_LOCATION_TYPE_DEVICE, 0}, 0, nullptr));
  gpu.bump_and_print(data);
}

CASE(managed_variable_and_thread) {
  std::promise<void> done;
  const std::jthread other([ended = done.get_future()] { ended.wait_for(std::chrono::minutes(1)); });
  const PrimaryContext context;
  const Module module("managed");
  for (uint64_t i = 0; i < launches(); ++i) launch(module.kernel("bump_managed"), nullptr);
  CUdeviceptr data = 0;
  check(cuModuleGetGlobal(&data, nullptr, module, "managed_words"));
  print_words("data", data);
  done.set_value();
}

CASE(host_argument) {
  const Gpu gpu;
  gpu.bump_and_print(HostWords().address());
}

CASE(host_described) {
  const Gpu gpu;
  const HostWords data;
  const Description description(data.address());
  for (uint64_t i = 0; i < launches(); ++i) launch(gpu.module.kernel("bump_described"), nullptr, description);
  print_words("data", data.address());
}

CASE(mapping_exported) {
  const Gpu gpu;
  const Mapping data(usual_bytes);
  set_words(data, 0);
  int descriptor = -1;
  check(cuMemExportToShareableHandle(&descriptor, data.first_part(), CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0));
  gpu.bump_and_print(data);
  close(descriptor);
}

CASE(prepared_for_rdma) {
  const Gpu gpu;
  const Words data;
  const unsigned on = 1;
  check(cuPointerSetAttribute(&on, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, data));
  gpu.bump_and_print(data);
}

// The import fails, having no graphics API to import from.
CASE(graphics_import) {
  const Gpu gpu;
  CUexternalMemory memory = nullptr;
  const CUDA_EXTERNAL_MEMORY_HANDLE_DESC exported{CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD, {.fd = -1}, usual_bytes};
  check(cuImportExternalMemory(&memory, &exported) != CUDA_SUCCESS ? CUDA_SUCCESS : CUDA_ERROR_UNKNOWN);
  gpu.bump_and_print(Words());
}

CASE(failed_free) {
  const Gpu gpu;
  const Words kept;
  print_error("free", cuMemFree(kept + sizeof(unsigned)));
  gpu.bump_and_print(Words());
}

CASE(captured_allocation) {
  const Gpu gpu;
  CUdeviceptr data = 0;
  const CapturedGraph graph([&](CUstream stream) { check(cuMemAllocAsync(&data, usual_bytes, stream)); });
  check(cuGraphLaunch(ExecutableGraph(graph), nullptr));
  set_words(data, 0);
  gpu.bump_and_print(data);
}

CASE(allocation_node) {
  const Gpu gpu;
  const EmptyGraph graph;
  CUgraphNode node = nullptr;
  CUDA_MEM_ALLOC_NODE_PARAMS allocation{
      .poolProps = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED, .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}},
      .bytesize = usual_bytes};
  check(cuGraphAddMemAllocNode(&node, graph, nullptr, 0, &allocation));
  check(cuGraphLaunch(ExecutableGraph(graph), nullptr));
  gpu.bump_and_print(Words());
}

// A kernel with a variable first runs during a capture, and other code is unloaded before that ends.
CASE(unloaded_during_capture) {
  const Gpu gpu;
  const Module variables("variables");
  const Words data;
  const Stream beside;
  auto spare = std::make_unique<Module>("heap");
  const CapturedGraph graph([&](CUstream /*captured*/) {
    launch(variables.kernel("bump_variable"), beside);
    spare.reset();
  });
  check(cuCtxSynchronize());
  gpu.bump_and_print(data);
}
