// The names that the program gives its memory with nvtxMemRegionsName.
#include "base/without_exceptions.h"
#include "collectors/hooks/nvtx_hooks.h"
#include "record/program/named_regions.h"

// Older toolkits lack this extension, and then so does the library.
#if __has_include(<nvtx3/nvToolsExtMem.h>)
#include <nvtx3/nvToolsExtMem.h>

namespace dramlens::collectors {
namespace {

template <class Element, class Visit>
void for_each_element(const void* elements, size_t count, size_t stride, Visit&& visit) noexcept {
  without_exceptions("some memory lacks its NVTX name", [&] {
    for (size_t i = 0; i < count && elements != nullptr; ++i) {
      visit(*reinterpret_cast<const Element*>(static_cast<const char*>(elements) + i * stride), i);
    }
  });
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
        record::register_region({address, range.size});
        if (batch->regionHandleElementsOut == nullptr) return;
        batch->regionHandleElementsOut[i] = reinterpret_cast<nvtxMemRegionHandle_t>(address);
      });
}

void unregister_regions(nvtxDomainHandle_t /*domain*/, const nvtxMemRegionsUnregisterBatch_t* batch) noexcept {
  if (batch == nullptr) return;
  for_each_element<nvtxMemRegionRef_t>(batch->refElements, batch->refCount, batch->refElementSize,
                                       [](const auto& region, size_t) {
                                         record::forget_named_regions({address_of(region), 1});
                                       });
}

void name_regions(nvtxDomainHandle_t /*domain*/, const nvtxMemRegionsNameBatch_t* batch) noexcept {
  if (batch == nullptr) return;
  for_each_element<nvtxMemRegionNameDesc_t>(
      batch->regionElements, batch->regionCount, batch->regionElementSize, [](const auto& naming, size_t) {
        record::name_region(address_of(naming.region), nvtx_text(naming.nameType, naming.name));
      });
}

}  // namespace

void install_nvtx_memory_hooks(void* module) {
  const auto& info = *static_cast<const nvtxExtModuleInfo_t*>(module);
  if (info.moduleId != NVTX_EXT_MODULEID_MEM || info.segmentsCount == 0) return;
  if (info.segments[0].slotCount <= NVTX3EXT_CBID_nvtxMemRegionsName) return;
  intptr_t* slots = info.segments[0].functionSlots;
  slots[NVTX3EXT_CBID_nvtxMemRegionsRegister] = reinterpret_cast<intptr_t>(&register_regions);
  slots[NVTX3EXT_CBID_nvtxMemRegionsUnregister] = reinterpret_cast<intptr_t>(&unregister_regions);
  slots[NVTX3EXT_CBID_nvtxMemRegionsName] = reinterpret_cast<intptr_t>(&name_regions);
}

}  // namespace dramlens::collectors
#else
void dramlens::collectors::install_nvtx_memory_hooks(void* /*module*/) {}
#endif
