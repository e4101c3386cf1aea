// Allocations that belong to a context, and questions about addresses.
#include "tests/fakes/driver/call.h"
#include "tests/fakes/machine/address_space.h"
#include "tests/fakes/machine/capture.h"
#include "tests/fakes/machine/queue.h"

using namespace fake;

namespace {

CUdeviceptr allocate(CUdeviceptr (*kind)(CUcontext, uint64_t), uint64_t bytes) {
  check_unsafe_call("an allocation");
  return kind(current_context(), bytes);
}

void release(CUdeviceptr address, const char* call) {
  check_unsafe_call(call);
  const Region* region = find_region(address);
  const bool is_allocated = region != nullptr && region->address == address;
  // A destructor would not notice an error.
  if (!is_allocated && caller().is_tool) fail("the tool freed unallocated memory");
  require(is_allocated);
  barrier(region->context != nullptr ? region->context : current_context(), call);
  remove_region(address);
}

// cuda.h: cuPointerGetAttributes gives zeros for an address that CUDA does not know.
void read_attribute(const Region* region, CUpointer_attribute attribute, void* value) {
  const auto give = [&]<class Value>(Value (*read)(const Region&)) {
    *static_cast<Value*>(value) = region != nullptr ? read(*region) : Value{};
  };
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT: return give(+[](const Region& known) { return known.context; });
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: return give(+[](const Region& known) { return known.address; });
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE: return give(+[](const Region& known) { return known.bytes; });
    case CU_POINTER_ATTRIBUTE_IS_MANAGED: return give(+[](const Region& known) { return known.is_managed ? 1U : 0U; });
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      return give(+[](const Region& known) -> unsigned {
        return known.is_on_host() ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
      });
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
      return give(+[](const Region& known) { return known.is_on_host() ? 0 : known.storage->gpu()->ordinal; });
    default: fail("the pointer attribute " + std::to_string(attribute) + " is not modelled");
  }
}

}  // namespace

CUresult cuMemAlloc_v2(CUdeviceptr* address, size_t bytes) {
  return DRIVER_CALL(cuMemAlloc_v2, address, bytes)([&] { *address = allocate(allocate_on_device, bytes); });
}

CUresult cuMemAllocPitch_v2(CUdeviceptr* address, size_t* pitch, size_t width, size_t height, unsigned element) {
  return DRIVER_CALL(cuMemAllocPitch_v2, address, pitch, width, height, element)([&] {
    constexpr size_t row_alignment = 512;
    *pitch = (width + row_alignment - 1) / row_alignment * row_alignment;
    *address = allocate(allocate_on_device, *pitch * height);
  });
}

CUresult cuMemAllocManaged(CUdeviceptr* address, size_t bytes, unsigned flags) {
  return DRIVER_CALL(cuMemAllocManaged, address, bytes, flags)([&] { *address = allocate(allocate_managed, bytes); });
}

// Managed memory never leaves the GPU, so there is nothing to move.
CUresult cuMemPrefetchAsync_v2(CUdeviceptr address, size_t bytes, CUmemLocation place, unsigned flags,
                               CUstream stream) {
  return DRIVER_CALL(cuMemPrefetchAsync_v2, address, bytes, place, flags, stream)([&] {
    require(region_at(address).is_managed);
    enqueue(resolve(stream), Wait{[] { return true; }});
  });
}

CUresult cuMemHostAlloc(void** address, size_t bytes, unsigned flags) {
  return DRIVER_CALL(cuMemHostAlloc, address, bytes,
                     flags)([&] { *address = reinterpret_cast<void*>(allocate(allocate_on_host, bytes)); });
}

CUresult cuMemFree_v2(CUdeviceptr address) {
  return DRIVER_CALL(cuMemFree_v2, address)([&] { release(address, "cuMemFree"); });
}

CUresult cuMemFreeHost(void* address) {
  return DRIVER_CALL(cuMemFreeHost, address)([&] { release(reinterpret_cast<CUdeviceptr>(address), "cuMemFreeHost"); });
}

CUresult cuMemGetInfo_v2(size_t* free, size_t* total) {
  return DRIVER_CALL(cuMemGetInfo_v2, free, total)([&] {
    const Gpu& gpu = *current_context()->gpu;
    *total = gpu.model.memory_bytes;
    *free = *total - gpu.used_bytes;
  });
}

CUresult cuMemGetAddressRange_v2(CUdeviceptr* base, size_t* bytes, CUdeviceptr address) {
  return DRIVER_CALL(cuMemGetAddressRange_v2, base, bytes, address)([&] {
    require(find_region(address) != nullptr, CUDA_ERROR_NOT_FOUND);
    if (base != nullptr) *base = region_at(address).address;
    if (bytes != nullptr) *bytes = region_at(address).bytes;
  });
}

CUresult cuPointerGetAttribute(void* value, CUpointer_attribute attribute, CUdeviceptr address) {
  return DRIVER_CALL(cuPointerGetAttribute, value, attribute,
                     address)([&] { read_attribute(&region_at(address), attribute, value); });
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** values, CUdeviceptr address) {
  return DRIVER_CALL(cuPointerGetAttributes, count, attributes, values, address)([&] {
    for (unsigned i = 0; i < count; ++i) read_attribute(find_region(address), attributes[i], values[i]);
  });
}

// The one attribute that can be set only matters to a network card.
CUresult cuPointerSetAttribute(const void* value, CUpointer_attribute attribute, CUdeviceptr address) {
  return DRIVER_CALL(cuPointerSetAttribute, value, attribute, address)(
      [&] { require(attribute == CU_POINTER_ATTRIBUTE_SYNC_MEMOPS && find_region(address) != nullptr); });
}
