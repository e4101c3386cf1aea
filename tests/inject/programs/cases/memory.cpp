// Kinds of memory that a replay can save and put back.
#include "tests/inject/programs/support/launch.h"
#include "tests/inject/programs/support/mapping.h"

using namespace programs;

namespace {

CUdeviceptr address_of(const char* variable, const Module& module) {
  CUdeviceptr address = 0;
  check(cuModuleGetGlobal(&address, nullptr, module, variable));
  return address;
}

}  // namespace

CASE(pitched) {
  constexpr size_t row_bytes = 1000;
  const Gpu gpu;
  DeviceMemory data;
  size_t pitch = 0;
  check(cuMemAllocPitch(data.out(), &pitch, row_bytes, usual_bytes / row_bytes + 1, sizeof(unsigned)));
  set_words(data, 0);
  gpu.bump_and_print(data);
}

CASE(stream_ordered) {
  const Gpu gpu;
  CUdeviceptr data = 0;
  check(cuMemAllocAsync(&data, usual_bytes, nullptr));
  set_words(data, 0);
  gpu.bump_and_print(data);
  check(cuMemFreeAsync(data, nullptr));
}

CASE(from_pool) {
  const Gpu gpu;
  CUmemoryPool pool = nullptr;
  CUdeviceptr data = 0;
  check(cuDeviceGetDefaultMemPool(&pool, 0));
  check(cuMemAllocFromPoolAsync(&data, usual_bytes, pool, nullptr));
  set_words(data, 0);
  gpu.bump_and_print(data);
  check(cuMemFreeAsync(data, nullptr));
}

CASE(mapped) {
  const Gpu gpu;
  const Mapping data(usual_bytes, 2);
  launch(gpu.module.kernel("fill"), nullptr, data, usual_words, 0);
  for (uint64_t i = 0; i < launches(); ++i) gpu.bump(data);
  const Words copy;
  launch(gpu.module.kernel("add"), nullptr, data, copy, copy, usual_words);
  print_words("data", copy);
}

// A replay that came later could not write its memory any more.
CASE(made_read_only) {
  const Gpu gpu;
  const Mapping data(usual_bytes);
  set_words(data, 0);
  gpu.bump(data);
  check(cuCtxSynchronize());
  data.grant(0, CU_MEM_ACCESS_FLAGS_PROT_READ);
  const Words copy;
  launch(gpu.module.kernel("add"), nullptr, data, copy, copy, usual_words);
  print_words("data", copy);
}

CASE(freed_at_once) {
  const Gpu gpu;
  const Words data;
  {
    const Words brief;
    gpu.bump(brief);
    check(cuMemcpyDtoD(data, brief, usual_bytes));
  }
  print_words("data", data);
}

CASE(described) {
  const Gpu gpu;
  const Words data;
  const Description description(data);
  launch(gpu.module.kernel("bump_described"), nullptr, description);
  print_words("data", data);
}

// The program asks for the variable's address only afterwards.
CASE(variable) {
  const PrimaryContext context;
  const Module module("variables");
  launch(module.kernel("bump_variable"), nullptr);
  print_words("data", address_of("device_words", module));
}

CASE(variable_as_argument) {
  const Gpu gpu;
  const Library library("variables");
  CUdeviceptr data = 0;
  size_t bytes = 0;
  check(cuLibraryGetGlobal(&data, &bytes, library, "device_words"));
  gpu.bump_and_print(data);
}

// Its memory goes with it, and must not be in a later snapshot.
CASE(variable_unloaded) {
  const Gpu gpu;
  launch(Module("variables").kernel("bump_variable"), nullptr);
  gpu.bump_and_print(Words());
}

CASE(managed_variable) {
  const PrimaryContext context;
  const Module module("managed");
  launch(module.kernel("bump_managed"), nullptr);
  print_words("data", address_of("managed_words", module));
}

CASE(texture) {
  const Gpu gpu;
  const Array array(64, 64);
  CUDA_RESOURCE_DESC resource{CU_RESOURCE_TYPE_ARRAY};
  resource.res.array.hArray = array;
  const CUDA_TEXTURE_DESC sampling{};
  Owned<CUtexObject, cuTexObjectDestroy> texture;
  check(cuTexObjectCreate(texture.out(), &resource, &sampling, nullptr));
  gpu.bump_and_print(Words());
}

CASE(beside_host_memory) {
  const Gpu gpu;
  const HostWords unused;
  gpu.bump_and_print(Words());
}
