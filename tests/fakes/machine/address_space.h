// The unified address space: which storage an address stands for, and who may use it.
#pragma once

#include <map>
#include <memory>

#include "tests/fakes/machine/storage.h"

namespace fake {

// By device ordinal. A pool shares one of these with all of its allocations.
using Access = std::map<int, CUmemAccess_flags>;

struct Region {
  CUdeviceptr address;
  uint64_t bytes;
  std::shared_ptr<Storage> storage;
  CUcontext context = nullptr;     // null for pools and mappings, which serve every context
  std::shared_ptr<Access> access;  // only for those
  bool is_managed = false;
  uint64_t offset = 0;

  bool is_on_host() const { return storage->gpu() == nullptr; }
  std::byte* data_at(CUdeviceptr place) const { return storage->data() + offset + (place - address); }
};

// Addresses that the host cannot touch. None is given out twice, so a use after free is always seen.
CUdeviceptr reserve_addresses(uint64_t bytes);
bool is_device_address(CUdeviceptr address);

CUdeviceptr add_region(const Region& region);
void remove_region(CUdeviceptr address);
void remove_regions_of(CUcontext context);
// Null unless one region holds all of these bytes.
Region* find_region(CUdeviceptr address, uint64_t bytes = 1);
// Refuses an address in no region.
Region& region_at(CUdeviceptr address);

CUdeviceptr allocate_on_device(CUcontext context, uint64_t bytes);
CUdeviceptr allocate_on_host(CUcontext context, uint64_t bytes);
// It stays on the GPU, and the host reaches it there.
CUdeviceptr allocate_managed(CUcontext context, uint64_t bytes);

bool can_access(CUcontext context, const Region& region, bool is_store);

}  // namespace fake
