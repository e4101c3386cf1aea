#include "collectors/hooks/nvtx_memory_hooks.h"

#include <map>
#include <mutex>

#include "collectors/hooks/nvtx_hooks.h"

namespace dramlens::collectors {
namespace {

struct Regions {
  std::mutex mutex;
  std::map<uint64_t, NamedRegion> by_address;
};

Regions& regions() {
  static auto& state = *new Regions();
  return state;
}

}  // namespace

std::optional<NamedRegion> named_region_at(uint64_t address) {
  const std::lock_guard lock(regions().mutex);
  const auto after = regions().by_address.upper_bound(address);
  if (after == regions().by_address.begin()) return std::nullopt;
  const auto& [start, region] = *std::prev(after);
  return start == address || region.range.contains(address) ? std::optional(region) : std::nullopt;
}

void forget_named_regions(AddressRange range) {
  const std::lock_guard lock(regions().mutex);
  auto& all = regions().by_address;
  all.erase(all.lower_bound(range.address), all.lower_bound(range.end()));
}

}  // namespace dramlens::collectors

// Older toolkits lack this extension, and then so does the library.
#if __has_include(<nvtx3/nvToolsExtMem.h>)
#include <nvtx3/nvToolsExtMem.h>

namespace dramlens::collectors {
namespace {

template <class Element, class Visit>
void for_each_element(const void* elements, size_t count, size_t stride, Visit&& visit) noexcept {
  try {
    const std::lock_guard lock(regions().mutex);
    for (size_t i = 0; i < count && elements != nullptr; ++i) {
      visit(*reinterpret_cast<const Element*>(static_cast<const char*>(elements) + i * stride), i);
    }
  } catch (...) {  // NOLINT(bugprone-empty-catch): the memory stays unnamed.
  }
}

// A region's handle is its address, so both kinds of reference are read alike.
uint64_t address_of(const nvtxMemRegionRef_t& region) {
  return reinterpret_cast<uint64_t>(region.pointer);
}

void register_regions(nvtxDomainHandle_t /*domain*/, const nvtxMemRegionsRegisterBatch_t* batch) noexcept {
  if (batch == nullptr || batch->regionType != NVTX_MEM_TYPE_VIRTUAL_ADDRESS) return;
  for_each_element<nvtxMemVirtualRangeDesc_t>(
      batch->regionDescElements, batch->regionCount, batch->regionDescElementSize, [&](const auto& range, size_t i) {
        const auto address = reinterpret_cast<uint64_t>(range.ptr);
        regions().by_address[address] = {{address, range.size}, ""};
        if (batch->regionHandleElementsOut == nullptr) return;
        batch->regionHandleElementsOut[i] = reinterpret_cast<nvtxMemRegionHandle_t>(address);
      });
}

void unregister_regions(nvtxDomainHandle_t /*domain*/, const nvtxMemRegionsUnregisterBatch_t* batch) noexcept {
  if (batch == nullptr) return;
  for_each_element<nvtxMemRegionRef_t>(
      batch->refElements, batch->refCount, batch->refElementSize,
      [](const auto& region, size_t) { regions().by_address.erase(address_of(region)); });
}

void name_regions(nvtxDomainHandle_t /*domain*/, const nvtxMemRegionsNameBatch_t* batch) noexcept {
  if (batch == nullptr) return;
  for_each_element<nvtxMemRegionNameDesc_t>(batch->regionElements, batch->regionCount, batch->regionElementSize,
                                            [](const auto& naming, size_t) {
                                              NamedRegion& region = regions().by_address[address_of(naming.region)];
                                              region.range.address = address_of(naming.region);
                                              region.name = nvtx_text(naming.nameType, naming.name);
                                            });
}

}  // namespace
}  // namespace dramlens::collectors

extern "C" [[gnu::visibility("default")]] int InitializeInjectionNvtxExtension(nvtxExtModuleInfo_t* module) {
  if (module->moduleId != NVTX_EXT_MODULEID_MEM || module->segmentsCount == 0) return 0;
  if (module->segments[0].slotCount <= NVTX3EXT_CBID_nvtxMemRegionsName) return 0;
  intptr_t* slots = module->segments[0].functionSlots;
  slots[NVTX3EXT_CBID_nvtxMemRegionsRegister] = reinterpret_cast<intptr_t>(&dramlens::collectors::register_regions);
  slots[NVTX3EXT_CBID_nvtxMemRegionsUnregister] = reinterpret_cast<intptr_t>(&dramlens::collectors::unregister_regions);
  slots[NVTX3EXT_CBID_nvtxMemRegionsName] = reinterpret_cast<intptr_t>(&dramlens::collectors::name_regions);
  return 1;
}
#else
extern "C" [[gnu::visibility("default")]] int InitializeInjectionNvtxExtension(void* /*module*/) {
  return 0;
}
#endif
