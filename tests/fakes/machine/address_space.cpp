#include "tests/fakes/machine/address_space.h"

#include <sys/mman.h>

#include <utility>

#include "tests/fakes/machine/context.h"

namespace fake {
namespace {

constexpr uint64_t arena_bytes = uint64_t{64} << 30U;
constexpr uint64_t alignment = 64 << 10;

CUdeviceptr arena_start() {
  static void* const start = mmap(nullptr, arena_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) fail("the host has no room for device addresses");
  return (reinterpret_cast<CUdeviceptr>(start) / alignment + 1) * alignment;
}

std::map<CUdeviceptr, Region>& regions() {
  static auto& all = *new std::map<CUdeviceptr, Region>();
  return all;
}

CUdeviceptr add_host_visible(CUcontext context, Gpu* gpu, uint64_t bytes) {
  const auto storage = std::make_shared<Storage>(gpu, bytes);
  return add_region({.address = reinterpret_cast<CUdeviceptr>(storage->data()),
                     .bytes = bytes,
                     .storage = storage,
                     .context = context->memory_owner(),
                     .is_managed = gpu != nullptr});
}

}  // namespace

CUdeviceptr reserve_addresses(uint64_t bytes) {
  static uint64_t used = 0;
  // The gap after it catches an overrun.
  const uint64_t offset = std::exchange(used, used + (bytes / alignment + 2) * alignment);
  if (used > arena_bytes - alignment) fail("the device addresses are used up");
  return arena_start() + offset;
}

bool is_device_address(CUdeviceptr address) {
  return address - arena_start() < arena_bytes - alignment;
}

CUdeviceptr add_region(const Region& region) {
  require(regions().emplace(region.address, region).second);
  return region.address;
}

void remove_region(CUdeviceptr address) {
  require(regions().erase(address) == 1);
}

void remove_regions_of(CUcontext context) {
  std::erase_if(regions(), [context](const auto& entry) { return entry.second.context == context; });
}

Region* find_region(CUdeviceptr address, uint64_t bytes) {
  const auto after = regions().upper_bound(address);
  if (after == regions().begin()) return nullptr;
  Region& region = std::prev(after)->second;
  return address - region.address + bytes <= region.bytes ? &region : nullptr;
}

Region& region_at(CUdeviceptr address) {
  Region* region = find_region(address);
  if (region == nullptr) throw Refusal{CUDA_ERROR_INVALID_VALUE};
  return *region;
}

CUdeviceptr allocate_on_device(CUcontext context, uint64_t bytes) {
  const auto storage = std::make_shared<Storage>(context->gpu, bytes);
  return add_region({reserve_addresses(bytes), bytes, storage, context->memory_owner()});
}

CUdeviceptr allocate_on_host(CUcontext context, uint64_t bytes) {
  return add_host_visible(context, nullptr, bytes);
}

CUdeviceptr allocate_managed(CUcontext context, uint64_t bytes) {
  return add_host_visible(context, context->gpu, bytes);
}

bool can_access(CUcontext context, const Region& region, bool is_store) {
  if (region.access) {
    const auto granted = region.access->find(context->gpu->ordinal);
    const auto needed = is_store ? CU_MEM_ACCESS_FLAGS_PROT_READWRITE : CU_MEM_ACCESS_FLAGS_PROT_READ;
    return granted != region.access->end() && (granted->second & needed) == needed;
  }
  return region.is_on_host() || region.is_managed || region.context == context->memory_owner() ||
         context->peers.contains(region.context);
}

}  // namespace fake
