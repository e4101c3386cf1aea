// Every way to launch a kernel from the host.
#include <cooperative_groups.h>
#include <cuda.h>

#include <thread>
#include <vector>

#include "tests/gpu/programs/bump.h"

using namespace samples;

constexpr unsigned cluster_blocks = 2;

static bool is_hopper_or_later() {
  return device_attribute(cudaDevAttrComputeCapabilityMajor) >= 9;
}

static void launch_with(cudaLaunchAttribute attribute, BumpKernel kernel, unsigned* data, cudaStream_t stream) {
  const cudaLaunchConfig_t config{dim3(bump_blocks), dim3(block_size), 0, stream, &attribute, 1};
  CHECK(cudaLaunchKernelEx(&config, kernel, data));
}

__global__ void cooperative(unsigned* data) {
  const size_t threads = gridDim.x * blockDim.x;
  for (size_t i = thread_index(); i < bump_words / 2; i += threads) bump(data[i]);
  cooperative_groups::this_grid().sync();
  for (size_t i = bump_words / 2 + thread_index(); i < bump_words; i += threads) bump(data[i]);
}
CASE(cooperative, "a launch whose blocks wait for each other") {
  const DeviceArray<unsigned> data(bump_words);
  unsigned* pointer = data;
  void* arguments[] = {&pointer};
  const dim3 resident_blocks(device_attribute(cudaDevAttrMultiProcessorCount));
  repeat_launch([&] { CHECK(cudaLaunchCooperativeKernel(cooperative, resident_blocks, dim3(block_size), arguments)); });
  print_bumped(data);
}

// The result depends on the cluster's size, so a launch that loses the attribute shows.
__global__ void cluster(unsigned* data) {
  bump(data[thread_index()]);
#if __CUDA_ARCH__ >= 900
  cooperative_groups::this_cluster().sync();
  if (cooperative_groups::this_cluster().num_blocks() != cluster_blocks) __trap();
#endif
}
CASE(cluster, "a launch with thread block clusters") {
  if (!is_hopper_or_later()) return print_unsupported("clusters need compute capability 9.0");
  const DeviceArray<unsigned> data(bump_words);
  cudaLaunchAttribute attribute{};
  attribute.id = cudaLaunchAttributeClusterDimension;
  attribute.val.clusterDim = {cluster_blocks, 1, 1};
  repeat_launch([&] { launch_with(attribute, cluster, data, nullptr); });
  print_bumped(data);
}

__global__ void before_dependent(unsigned* data) {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
  data[thread_index()] ^= 0x5a5a;
}
__global__ void dependent(unsigned* data) {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
  bump(data[thread_index()]);
}
CASE(dependent, "programmatic dependent launch") {
  if (!is_hopper_or_later()) return print_unsupported("dependent launch needs compute capability 9.0");
  const DeviceArray<unsigned> data(bump_words);
  const Stream stream = make_stream();
  cudaLaunchAttribute attribute{};
  attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  attribute.val.programmaticStreamSerializationAllowed = 1;
  for (unsigned launch = 0; launch < bump_launches; ++launch) {
    launch_bump(before_dependent, data, stream);
    launch_with(attribute, dependent, data, stream);
  }
  print_bumped(data);
}

BUMP_KERNEL(extra_arguments)
CASE(extra_arguments, "cuLaunchKernel with its arguments in one buffer") {
  const DeviceArray<unsigned> data(bump_words);
  CUfunction function = nullptr;
  CHECK(cudaGetFuncBySymbol(&function, reinterpret_cast<const void*>(extra_arguments)));
  repeat_launch([&] {
    unsigned* buffer = data;
    size_t size = sizeof(buffer);
    void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &buffer, CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
    CHECK(cuLaunchKernel(function, bump_blocks, 1, 1, block_size, 1, 1, 0, nullptr, nullptr, extra));
  });
  print_bumped(data);
}

BUMP_KERNEL(host_threads)
CASE(host_threads, "8 threads that allocate, launch and copy at once") {
  constexpr unsigned threads = 8;
  constexpr unsigned launches_each = 25;
  std::vector<uint64_t> checksums(threads);
  std::vector<std::thread> workers;
  for (uint64_t& own_checksum : checksums) {
    workers.emplace_back([&own_checksum] {
      const DeviceArray<unsigned> data(bump_words);
      const Stream stream = make_stream();
      for (unsigned launch = 0; launch < launches_each; ++launch) launch_bump(host_threads, data, stream);
      CHECK(cudaStreamSynchronize(stream));
      own_checksum = data.checksum();
    });
  }
  uint64_t total = 0;
  for (unsigned i = 0; i < threads; ++i) {
    workers[i].join();
    total += checksums[i];
  }
  print({{"bytes", bump_bytes}, {"launches", threads * launches_each}, {"checksum", total}});
}
