// The calls that copy memory.
#include <chrono>
#include <csignal>
#include <thread>

#include "tests/fakes/driver/call.h"
#include "tests/fakes/machine/address_space.h"
#include "tests/fakes/machine/capture.h"
#include "tests/fakes/machine/lock.h"
#include "tests/fakes/machine/queue.h"
#include "tests/fakes/machine/quirks.h"

using namespace fake;

namespace {

CUdeviceptr unified(const void* host) {
  return reinterpret_cast<CUdeviceptr>(host);
}

CUDA_MEMCPY3D linear(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  return {.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
          .srcDevice = from,
          .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
          .dstDevice = to,
          .WidthInBytes = bytes,
          .Height = 1,
          .Depth = 1};
}

CUDA_MEMCPY3D as_3d(const CUDA_MEMCPY2D& flat) {
  return {.srcXInBytes = flat.srcXInBytes,
          .srcY = flat.srcY,
          .srcMemoryType = flat.srcMemoryType,
          .srcHost = flat.srcHost,
          .srcDevice = flat.srcDevice,
          .srcArray = flat.srcArray,
          .srcPitch = flat.srcPitch,
          .dstXInBytes = flat.dstXInBytes,
          .dstY = flat.dstY,
          .dstMemoryType = flat.dstMemoryType,
          .dstHost = flat.dstHost,
          .dstDevice = flat.dstDevice,
          .dstArray = flat.dstArray,
          .dstPitch = flat.dstPitch,
          .WidthInBytes = flat.WidthInBytes,
          .Height = flat.Height,
          .Depth = 1};
}

bool is_pageable(CUmemorytype type, const void* host, CUdeviceptr address) {
  if (type == CU_MEMORYTYPE_HOST) return find_region(unified(host)) == nullptr;
  return type == CU_MEMORYTYPE_UNIFIED && !is_device_address(address) && find_region(address) == nullptr;
}

void finish(CUstream stream) {
  wait_for(stream->end.work);
  require(stream->context->fault == CUDA_SUCCESS, stream->context->fault);
}

// cuda.h allows an asynchronous copy of pageable memory to be synchronous, and here it is.
void copy_async(const CUDA_MEMCPY3D& block, CUstream handle) {
  CUstream stream = resolve(handle);
  submit(stream, CU_GRAPH_NODE_TYPE_MEMCPY, block);
  const bool has_pageable_side = is_pageable(block.srcMemoryType, block.srcHost, block.srcDevice) ||
                                 is_pageable(block.dstMemoryType, block.dstHost, block.dstDevice);
  if (has_pageable_side && !stream->end.capture) finish(stream);
}

void copy(const CUDA_MEMCPY3D& block) {
  copy_async(block, CU_STREAM_LEGACY);
  finish(resolve(CU_STREAM_LEGACY));
}

// Only the link from GPU 1 to its peer has the quirks. Returns the bytes that arrive.
size_t cross_link(CUcontext target, CUcontext source, size_t bytes) {
  using namespace std::chrono_literals;
  const bool is_direct = source->peers.contains(target);
  const bool has_quirks = is_direct && source->gpu->ordinal == 1;
  const bool is_staged = !is_direct && are_peers(*source->gpu, *target->gpu);
  if (has_quirks && has(Quirk::crashing_peer)) std::raise(SIGKILL);
  const Unlocked unlocked;
  if (has_quirks && has(Quirk::slow_peer)) std::this_thread::sleep_for(50ms);
  // Far longer than memcpy takes on a busy machine, so that peer access is the faster way here too.
  if (is_staged && bytes > (1 << 20)) std::this_thread::sleep_for(60ms);
  return has_quirks && has(Quirk::corrupt_peer) ? bytes - 1 : bytes;
}

}  // namespace

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  return DRIVER_CALL(cuMemcpy, to, from, bytes)([&] { copy(linear(to, from, bytes)); });
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return DRIVER_CALL(cuMemcpyAsync, to, from, bytes, stream)([&] { copy_async(linear(to, from, bytes), stream); });
}

CUresult cuMemcpyHtoD_v2(CUdeviceptr to, const void* from, size_t bytes) {
  return DRIVER_CALL(cuMemcpyHtoD_v2, to, from, bytes)([&] { copy(linear(to, unified(from), bytes)); });
}

CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void* from, size_t bytes, CUstream stream) {
  return DRIVER_CALL(cuMemcpyHtoDAsync_v2, to, from, bytes,
                     stream)([&] { copy_async(linear(to, unified(from), bytes), stream); });
}

CUresult cuMemcpyDtoH_v2(void* to, CUdeviceptr from, size_t bytes) {
  return DRIVER_CALL(cuMemcpyDtoH_v2, to, from, bytes)([&] { copy(linear(unified(to), from, bytes)); });
}

CUresult cuMemcpyDtoHAsync_v2(void* to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return DRIVER_CALL(cuMemcpyDtoHAsync_v2, to, from, bytes,
                     stream)([&] { copy_async(linear(unified(to), from, bytes), stream); });
}

// cuda.h: a copy within the device does not wait for the GPU.
CUresult cuMemcpyDtoD_v2(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  return DRIVER_CALL(cuMemcpyDtoD_v2, to, from, bytes)([&] { copy_async(linear(to, from, bytes), CU_STREAM_LEGACY); });
}

CUresult cuMemcpyDtoDAsync_v2(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return DRIVER_CALL(cuMemcpyDtoDAsync_v2, to, from, bytes,
                     stream)([&] { copy_async(linear(to, from, bytes), stream); });
}

CUresult cuMemcpy2D_v2(const CUDA_MEMCPY2D* block) {
  return DRIVER_CALL(cuMemcpy2D_v2, block)([&] { copy(as_3d(*block)); });
}

CUresult cuMemcpy3DAsync_v2(const CUDA_MEMCPY3D* block, CUstream stream) {
  return DRIVER_CALL(cuMemcpy3DAsync_v2, block, stream)([&] { copy_async(*block, stream); });
}

CUresult cuMemcpyBatchAsync_v2(CUdeviceptr* targets, CUdeviceptr* sources, size_t* sizes, size_t count,
                               CUmemcpyAttributes* attributes, size_t* attribute_starts, size_t attribute_count,
                               CUstream stream) {
  return DRIVER_CALL(cuMemcpyBatchAsync_v2, targets, sources, sizes, count, attributes, attribute_starts,
                     attribute_count, stream)([&] {
    for (size_t i = 0; i < count; ++i) copy_async(linear(targets[i], sources[i], sizes[i]), stream);
  });
}

CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext target, CUdeviceptr from, CUcontext source, size_t bytes,
                           CUstream stream) {
  return DRIVER_CALL(cuMemcpyPeerAsync, to, target, from, source, bytes, stream)([&] {
    require(region_at(to).context == target && region_at(from).context == source);
    copy_async(linear(to, from, cross_link(target, source, bytes)), stream);
  });
}
