#include "tests/fakes/driver/pools.h"

#include <span>

#include "tests/fakes/driver/call.h"
#include "tests/fakes/machine/capture.h"

// It keeps nothing in reserve: what is freed goes back to the GPU.
struct CUmemPoolHandle_st {
  fake::Gpu* gpu;
  std::shared_ptr<fake::Access> access;
};

namespace fake {

CUmemoryPool default_pool(Gpu& gpu) {
  static auto& pools = *new std::map<int, CUmemPoolHandle_st>();
  const Access own{{gpu.ordinal, CU_MEM_ACCESS_FLAGS_PROT_READWRITE}};
  return &pools.try_emplace(gpu.ordinal, CUmemPoolHandle_st{&gpu, std::make_shared<Access>(own)}).first->second;
}

CUdeviceptr allocate_from(CUmemoryPool pool, uint64_t bytes) {
  const auto storage = std::make_shared<Storage>(pool->gpu, bytes);
  return add_region({reserve_addresses(bytes), bytes, storage, nullptr, pool->access});
}

}  // namespace fake

using namespace fake;

namespace {

CUdeviceptr allocate_in_stream(CUmemoryPool pool, uint64_t bytes, CUstream stream) {
  const CUdeviceptr address = allocate_from(pool, bytes);
  submit(stream, CU_GRAPH_NODE_TYPE_MEM_ALLOC, Marker{});
  return address;
}

}  // namespace

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool* pool, CUdevice device) {
  return DRIVER_CALL(cuDeviceGetDefaultMemPool, pool, device)([&] { *pool = default_pool(gpu_at(device)); });
}

CUresult cuDeviceGetMemPool(CUmemoryPool* pool, CUdevice device) {
  return DRIVER_CALL(cuDeviceGetMemPool, pool, device)([&] { *pool = default_pool(gpu_at(device)); });
}

// As much is used as is reserved, and only their difference is modelled.
CUresult cuMemPoolGetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void* value) {
  return DRIVER_CALL(cuMemPoolGetAttribute, pool, attribute, value)([&] {
    require(attribute == CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT || attribute == CU_MEMPOOL_ATTR_USED_MEM_CURRENT);
    *static_cast<cuuint64_t*>(value) = 0;
  });
}

CUresult cuMemPoolSetAccess(CUmemoryPool pool, const CUmemAccessDesc* grants, size_t count) {
  return DRIVER_CALL(cuMemPoolSetAccess, pool, grants, count)([&] {
    for (const CUmemAccessDesc& grant : std::span(grants, count)) (*pool->access)[grant.location.id] = grant.flags;
  });
}

CUresult cuMemAllocAsync(CUdeviceptr* address, size_t bytes, CUstream handle) {
  return DRIVER_CALL(cuMemAllocAsync, address, bytes, handle)([&] {
    CUstream stream = resolve(handle);
    *address = allocate_in_stream(default_pool(*stream->context->gpu), bytes, stream);
  });
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr* address, size_t bytes, CUmemoryPool pool, CUstream stream) {
  return DRIVER_CALL(cuMemAllocFromPoolAsync, address, bytes, pool,
                     stream)([&] { *address = allocate_in_stream(pool, bytes, resolve(stream)); });
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream handle) {
  return DRIVER_CALL(cuMemFreeAsync, address, handle)([&] {
    require(region_at(address).address == address);
    CUstream stream = resolve(handle);
    // cuda.h: a graph's allocation has the same address in every launch. Here it also stays allocated.
    const Marker free = stream->end.capture ? Marker{} : Marker{[address] { remove_region(address); }};
    submit(stream, CU_GRAPH_NODE_TYPE_MEM_FREE, free);
  });
}
