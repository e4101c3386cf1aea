// Physical allocations that the program maps itself.
#include <fcntl.h>

#include <span>

#include "tests/fakes/driver/call.h"
#include "tests/fakes/machine/address_space.h"

using namespace fake;

namespace {

constexpr size_t granularity = 64 << 10;

struct Physical {
  CUmemAllocationProp properties;
  std::shared_ptr<Storage> storage;  // null once it is released; its mappings keep the pages
};

std::vector<Physical>& physicals() {
  static auto& all = *new std::vector<Physical>();
  return all;
}

Physical& physical_of(CUmemGenericAllocationHandle handle) {
  require(handle - 1 < physicals().size() && physicals()[handle - 1].storage);
  return physicals()[handle - 1];
}

void for_each_mapping(CUdeviceptr start, size_t bytes, const std::function<void(Region&)>& visit) {
  for (CUdeviceptr address = start; address < start + bytes;) {
    Region& mapping = region_at(address);
    require(mapping.address == address && mapping.access);
    address += mapping.bytes;
    visit(mapping);
  }
}

}  // namespace

CUresult cuMemGetAllocationGranularity(size_t* bytes, const CUmemAllocationProp* properties,
                                       CUmemAllocationGranularity_flags kind) {
  return DRIVER_CALL(cuMemGetAllocationGranularity, bytes, properties, kind)([&] { *bytes = granularity; });
}

CUresult cuMemAddressReserve(CUdeviceptr* address, size_t bytes, size_t alignment, CUdeviceptr hint,
                             unsigned long long flags) {
  return DRIVER_CALL(cuMemAddressReserve, address, bytes, alignment, hint,
                     flags)([&] { *address = reserve_addresses(bytes); });
}

CUresult cuMemAddressFree(CUdeviceptr address, size_t bytes) {
  return DRIVER_CALL(cuMemAddressFree, address,
                     bytes)([&] { require(is_device_address(address) && find_region(address) == nullptr); });
}

CUresult cuMemCreate(CUmemGenericAllocationHandle* handle, size_t bytes, const CUmemAllocationProp* properties,
                     unsigned long long flags) {
  return DRIVER_CALL(cuMemCreate, handle, bytes, properties, flags)([&] {
    require(bytes % granularity == 0);
    const CUmemLocation& place = properties->location;
    Gpu* gpu = place.type == CU_MEM_LOCATION_TYPE_DEVICE ? &gpu_at(place.id) : nullptr;
    physicals().push_back({*properties, std::make_shared<Storage>(gpu, bytes)});
    *handle = physicals().size();
  });
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
  return DRIVER_CALL(cuMemRelease, handle)([&] { physical_of(handle).storage.reset(); });
}

CUresult cuMemGetAllocationPropertiesFromHandle(CUmemAllocationProp* properties, CUmemGenericAllocationHandle handle) {
  return DRIVER_CALL(cuMemGetAllocationPropertiesFromHandle, properties,
                     handle)([&] { *properties = physical_of(handle).properties; });
}

// cuda.h: a new mapping cannot be used until cuMemSetAccess.
CUresult cuMemMap(CUdeviceptr address, size_t bytes, size_t offset, CUmemGenericAllocationHandle handle,
                  unsigned long long flags) {
  return DRIVER_CALL(cuMemMap, address, bytes, offset, handle, flags)([&] {
    const std::shared_ptr<Storage>& storage = physical_of(handle).storage;
    require(is_device_address(address) && offset + bytes <= storage->bytes());
    add_region({.address = address,
                .bytes = bytes,
                .storage = storage,
                .access = std::make_shared<Access>(),
                .offset = offset});
  });
}

CUresult cuMemSetAccess(CUdeviceptr address, size_t bytes, const CUmemAccessDesc* grants, size_t count) {
  return DRIVER_CALL(cuMemSetAccess, address, bytes, grants, count)([&] {
    for_each_mapping(address, bytes, [&](Region& mapping) {
      for (const CUmemAccessDesc& grant : std::span(grants, count)) (*mapping.access)[grant.location.id] = grant.flags;
    });
  });
}

CUresult cuMemUnmap(CUdeviceptr address, size_t bytes) {
  return DRIVER_CALL(cuMemUnmap, address, bytes)(
      [&] { for_each_mapping(address, bytes, [](Region& mapping) { remove_region(mapping.address); }); });
}

CUresult cuMemExportToShareableHandle(void* exported, CUmemGenericAllocationHandle handle,
                                      CUmemAllocationHandleType type, unsigned long long flags) {
  return DRIVER_CALL(cuMemExportToShareableHandle, exported, handle, type, flags)([&] {
    const Physical& physical = physical_of(handle);
    require(type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR && physical.properties.requestedHandleTypes == type);
    *static_cast<int*>(exported) = fcntl(physical.storage->exported_descriptor(), F_DUPFD_CLOEXEC, 0);
  });
}
