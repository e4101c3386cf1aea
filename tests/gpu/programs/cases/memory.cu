// Every kind of memory that a kernel can change.
#include <cstdio>
#include <vector>

#include "samples/support/virtual_memory.h"
#include "tests/gpu/programs/bump.h"

using namespace samples;

using Allocation = Owned<void*, cudaFree>;

BUMP_KERNEL(plain)
CASE(plain, "cudaMalloc") {
  run_bump(plain);
}

BUMP_KERNEL(pitched)
CASE(pitched, "cudaMallocPitch") {
  constexpr size_t rows = 256;
  Allocation memory;
  size_t pitch = 0;
  CHECK(cudaMallocPitch(memory.out(), &pitch, bump_bytes / rows - 100, rows));  // the kernel changes the padding too
  CHECK(pitch * rows < bump_bytes);
  run_bump(pitched, memory);
}

BUMP_KERNEL(pooled)
CASE(pooled, "a stream-ordered pool, reusing a block that was freed") {
  void* memory = nullptr;
  CHECK(cudaMallocAsync(&memory, 2 * bump_bytes, nullptr));
  CHECK(cudaFreeAsync(memory, nullptr));
  CHECK(cudaMallocAsync(&memory, bump_bytes, nullptr));
  run_bump(pooled, memory);
  CHECK(cudaFreeAsync(memory, nullptr));
  finish();
}

BUMP_KERNEL(virtual_mapping)
CASE(virtual_mapping, "an array across the seam of two mappings") {
  const VirtualMemory memory(bump_bytes, 2);
  run_bump(virtual_mapping, memory.as<char>() + (memory.bytes() - bump_bytes) / 2);
}

__device__ unsigned device_words[bump_words];

__global__ void device_variable(unsigned* /*unused*/) {
  bump(device_words[thread_index()]);
}
CASE(device_variable, "a __device__ array whose address the host asks for only at the end") {
  repeat_launch([&] { launch_bump(device_variable, nullptr); });
  finish();
  void* words = nullptr;
  CHECK(cudaGetSymbolAddress(&words, device_words));
  print_bumped(words);
}

__global__ void indirect(unsigned* const* table) {
  __shared__ unsigned* data;
  if (threadIdx.x == 0) data = *table;
  __syncthreads();
  bump(data[thread_index()]);
}
CASE(indirect, "an array that is reached only through a pointer in device memory") {
  const DeviceArray<unsigned> data(bump_words);
  DeviceArray<unsigned*> table(1);
  unsigned* const pointer = data;
  table.upload(&pointer);
  repeat_launch([&] { indirect<<<bump_blocks, block_size>>>(table); });
  print_bumped(data);
}

__global__ void printing(unsigned* data) {
  bump(data[thread_index()]);
  if (thread_index() == 0) printf("the kernel says %u\n", data[0]);
}
CASE(printing, "a kernel that calls printf") {
  run_bump(printing);
}

BUMP_KERNEL(beside_printing)
CASE(beside_printing, "a kernel in the same module as one that calls printf") {
  run_bump(beside_printing);
}

BUMP_KERNEL(managed)
CASE(managed, "cudaMallocManaged") {
  Allocation memory;
  CHECK(cudaMallocManaged(memory.out(), bump_bytes));
  run_bump(managed, memory);
}

BUMP_KERNEL(mapped_host)
CASE(mapped_host, "pinned host memory") {
  run_bump(mapped_host, mapped_host_array<unsigned>(bump_words));
}

BUMP_KERNEL(pageable)
CASE(pageable, "memory from the host's own allocator") {
  if (device_attribute(cudaDevAttrPageableMemoryAccess) == 0) return print_unsupported("no access to pageable memory");
  std::vector<unsigned> words(bump_words);
  run_bump(pageable, words.data());
}

BUMP_KERNEL(peer)
CASE(peer, "another GPU's memory") {
  int devices = 0;
  int reachable = 0;
  CHECK(cudaGetDeviceCount(&devices));
  if (devices > 1) CHECK(cudaDeviceCanAccessPeer(&reachable, 0, 1));
  if (reachable == 0) return print_unsupported("no second GPU with peer access");
  CHECK(cudaSetDevice(1));
  const DeviceArray<unsigned> data(bump_words);
  CHECK(cudaSetDevice(0));
  CHECK(cudaDeviceEnablePeerAccess(1, 0));
  run_bump(peer, data);
  CHECK(cudaDeviceDisablePeerAccess(1));
}

__global__ void surface(cudaSurfaceObject_t image) {
  const int byte_in_row = threadIdx.x * sizeof(unsigned);
  unsigned word = surf2Dread<unsigned>(image, byte_in_row, blockIdx.x);
  bump(word);
  surf2Dwrite(word, image, byte_in_row, blockIdx.x);
}
CASE(surface, "a CUDA array, written through a surface") {
  constexpr size_t row_bytes = block_size * sizeof(unsigned);
  const DeviceArray<unsigned> linear(bump_words);
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<unsigned>();
  Owned<cudaArray_t, cudaFreeArray> array;
  CHECK(cudaMallocArray(array.out(), &format, block_size, bump_blocks, cudaArraySurfaceLoadStore));
  CHECK(cudaMemcpy2DToArray(array, 0, 0, linear, row_bytes, row_bytes, bump_blocks, cudaMemcpyDeviceToDevice));
  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypeArray;
  resource.res.array.array = array;
  Owned<cudaSurfaceObject_t, cudaDestroySurfaceObject> image;
  CHECK(cudaCreateSurfaceObject(image.out(), &resource));
  for (unsigned launch = 0; launch < bump_launches; ++launch) surface<<<bump_blocks, block_size>>>(image);
  CHECK(cudaMemcpy2DFromArray(linear, row_bytes, array, 0, 0, row_bytes, bump_blocks, cudaMemcpyDeviceToDevice));
  print_bumped(linear);
}

__global__ void heap_allocate(unsigned** slot) {
  *slot = static_cast<unsigned*>(malloc(bump_bytes));
}
__global__ void heap_copy(unsigned* const* slot, unsigned* data, bool to_heap) {
  const size_t i = thread_index();
  if (to_heap) {
    (*slot)[i] = data[i];
  } else {
    data[i] = (*slot)[i];
  }
}
// It calls no allocator itself, so nothing in its code says that it changes the heap.
__global__ void device_heap(unsigned* const* slot) {
  bump((*slot)[thread_index()]);
}
__global__ void heap_release(unsigned* const* slot) {
  free(*slot);
}
CASE(device_heap, "memory from malloc on the device") {
  const DeviceArray<unsigned> data(bump_words);
  const DeviceArray<unsigned*> slot(1);
  heap_allocate<<<1, 1>>>(slot);
  heap_copy<<<bump_blocks, block_size>>>(slot, data, true);
  for (unsigned launch = 0; launch < bump_launches; ++launch) device_heap<<<bump_blocks, block_size>>>(slot);
  heap_copy<<<bump_blocks, block_size>>>(slot, data, false);
  heap_release<<<1, 1>>>(slot);
  print_bumped(data);
}
