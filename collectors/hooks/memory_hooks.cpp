// The calls that allocate, free, map and share memory.
#include "collectors/hooks/nvtx_memory_hooks.h"
#include "collectors/hooks/submission.h"

namespace dramlens::collectors {
namespace {

void make_room(const Call& call, uint64_t bytes) {
  const auto gate = call.enter_gate();
  for (const auto& [handle, context] : call.session.contexts) context->make_room(bytes);
}

void track(const Call& call, record::Allocation allocation) {
  if (call.session.settings.mode == config::Mode::explain) allocation.stack = record::CallStack::here();
  const auto gate = call.enter_gate();
  call.session.program.memory.add(std::move(allocation));
}

// Asks the driver where it is: a pool may be on another device, on the host, or managed.
record::Allocation locate(AddressRange range, record::MemoryKind kind, CUcontext context) {
  record::Allocation allocation{.range = range, .kind = kind, .context = context};
  unsigned type = CU_MEMORYTYPE_DEVICE;
  unsigned is_managed = 0;
  std::array names{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                   CU_POINTER_ATTRIBUTE_IS_MANAGED};
  std::array<void*, 3> values{&type, &allocation.device, &is_managed};
  check(driver().cuPointerGetAttributes(names.size(), names.data(), values.data(), range.address));
  if (type == CU_MEMORYTYPE_HOST) allocation.kind = record::MemoryKind::host;
  if (is_managed != 0)
    allocation.kind =
        kind == record::MemoryKind::variable ? record::MemoryKind::managed_variable : record::MemoryKind::managed;
  return allocation;
}

void allocate(const Call& call, const CUdeviceptr* address, uint64_t bytes) {
  if (call.is_entry()) make_room(call, bytes);
  if (call.has_succeeded() && bytes != 0)
    track(call, locate({*address, bytes}, record::MemoryKind::device, call.data.context));
}

constexpr auto allocate_in_stream = [](const Call& call, const auto& p) {
  if (call.is_entry()) make_room(call, p.bytesize);
  passive_work(call, p);
  if (!call.has_succeeded() || p.bytesize == 0) return;
  const AddressRange range{*p.dptr, p.bytesize};
  auto gate = call.enter_gate();
  const bool is_captured = is_capturing(call.session, call.resolve(p.hStream));
  gate.unlock();
  track(call, is_captured ? record::Allocation{range, record::MemoryKind::graph}
                          : locate(range, record::MemoryKind::device, nullptr));
};

void release(const Call& call, AddressRange range) {
  if (call.has_succeeded()) return;
  const auto gate = call.enter_gate();
  if (!call.is_entry()) {
    if (*call.data.correlationData != 0) call.session.program.add_hazard("the program failed to free some memory");
    return;
  }
  // Now, since another thread may be given the address before this call returns.
  record::MemoryMap& memory = call.session.program.memory;
  const record::Allocation* first = memory.find(range.address);
  *call.data.correlationData = first != nullptr ? 1 : 0;
  if (first != nullptr && range.bytes == 1) range = first->range;
  call.session.settle();
  memory.remove(range);
  forget_named_regions(range);
}

constexpr auto free_memory = [](const Call& call, const auto& p) { release(call, {p.dptr, 1}); };

void map_memory(const Call& call, const cuMemMap_params& p) {
  if (!call.has_succeeded()) return;
  CUmemAllocationProp properties{};
  const bool is_on_device = driver().cuMemGetAllocationPropertiesFromHandle(&properties, p.handle) == CUDA_SUCCESS &&
                            properties.location.type == CU_MEM_LOCATION_TYPE_DEVICE;
  track(call, {.range = {p.ptr, p.size},
               .kind = is_on_device ? record::MemoryKind::inaccessible : record::MemoryKind::host,
               .device = properties.location.id,
               .is_mapping = true,
               .compressible = properties.allocFlags.compressionType != 0});
}

void set_access(const Call& call, const cuMemSetAccess_params& p) {
  const auto gate = call.enter_gate();
  record::ProgramState& program = call.session.program;
  const record::Allocation* first = program.memory.find(p.ptr);
  if (first == nullptr || first->kind == record::MemoryKind::host || p.desc == nullptr) return;
  for (const CUmemAccessDesc& access : std::span(p.desc, p.count)) {
    const bool is_owner = access.location.type == CU_MEM_LOCATION_TYPE_DEVICE && access.location.id == first->device;
    const bool can_write = access.flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
    if (call.is_entry() && !(is_owner && can_write)) {
      call.session.settle();
      if (is_owner)
        program.memory.change_kind({p.ptr, p.size}, record::MemoryKind::device, record::MemoryKind::inaccessible);
      if (!is_owner) program.add_hazard("a peer GPU has access to the program's memory");
    } else if (call.has_succeeded() && is_owner && can_write) {
      program.memory.change_kind({p.ptr, p.size}, record::MemoryKind::inaccessible, record::MemoryKind::device);
    }
  }
}

// The program may pass a variable's address to any kernel, or copy to it while a replay waits.
constexpr auto find_variable = [](const Call& call, const auto& p) {
  if (!call.has_succeeded() || p.dptr == nullptr || call.data.context == nullptr) return;
  CUdeviceptr base = 0;
  size_t bytes = p.bytes != nullptr ? *p.bytes : 0;
  if (bytes == 0 && (driver().cuMemGetAddressRange(&base, &bytes, *p.dptr) != CUDA_SUCCESS || base != *p.dptr)) return;
  record::Allocation variable = locate({*p.dptr, bytes}, record::MemoryKind::variable, call.data.context);
  variable.name = p.name;
  const auto gate = call.enter_gate();
  if (call.session.program.memory.find(*p.dptr) != nullptr) return;
  call.session.settle();
  call.session.context(call.data.context);
  call.session.program.memory.add(std::move(variable));
};

void export_by_ipc(const Call& call, const cuIpcGetMemHandle_params& p) {
  if (!call.is_entry()) return;
  const auto gate = call.enter_gate();
  call.session.settle();
  call.session.program.memory.change_kind({p.dptr, 1}, record::MemoryKind::device, record::MemoryKind::shared_by_ipc);
}

constexpr auto import_by_ipc = [](const Call& call, const auto& p) {
  if (!call.has_succeeded()) return;
  CUdeviceptr base = 0;
  size_t bytes = 0;
  check(driver().cuMemGetAddressRange(&base, &bytes, *p.pdptr));
  track(call, locate({base, bytes}, record::MemoryKind::shared_by_ipc, call.data.context));
};

// What dramlens holds is the program's for the asking, so it counts as free.
void report_free_memory(const Call& call, const cuMemGetInfo_v2_params& p) {
  if (!call.has_succeeded() || p.free == nullptr) return;
  const auto gate = call.enter_gate();
  const auto found = call.session.contexts.find(call.data.context);
  if (found == call.session.contexts.end() || !found->second->is_instrumented()) return;
  size_t total = 0;
  // Asked again, since a study may have ended in between.
  if (driver().cuMemGetInfo(p.free, &total) == CUDA_SUCCESS) *p.free += found->second->gpu().held_bytes();
}

void add_allocation_hooks(HookTable& table) {
  DRAMLENS_HOOK(table, cuMemAlloc_v2, [](const Call& call, const auto& p) { allocate(call, p.dptr, p.bytesize); });
  DRAMLENS_HOOK(table, cuMemAllocManaged, [](const Call& call, const auto& p) {
    if (call.has_succeeded()) track(call, {{*p.dptr, p.bytesize}, record::MemoryKind::managed, 0, call.data.context});
  });
  DRAMLENS_HOOK(table, cuMemAllocPitch_v2, [](const Call& call, const auto& p) {
    allocate(call, p.dptr, (call.has_succeeded() ? *p.pPitch : p.WidthInBytes + 512) * p.Height);
  });
  DRAMLENS_HOOK(table, cuMemAllocAsync, allocate_in_stream);
  DRAMLENS_HOOK(table, cuMemAllocFromPoolAsync, allocate_in_stream);
  DRAMLENS_HOOK(table, cuMemFree_v2, free_memory);
  DRAMLENS_HOOK(table, cuMemFreeAsync, free_memory);
  DRAMLENS_HOOK(table, cuMemCreate, [](const Call& call, const auto& p) {
    if (call.is_entry()) make_room(call, p.size);
  });
  DRAMLENS_HOOK(table, cuMemMap, map_memory);
  DRAMLENS_HOOK(table, cuMemSetAccess, set_access);
  DRAMLENS_HOOK(table, cuMemUnmap, [](const Call& call, const auto& p) { release(call, {p.ptr, p.size}); });
  DRAMLENS_HOOK(table, cuModuleGetGlobal_v2, find_variable);
  DRAMLENS_HOOK(table, cuLibraryGetGlobal, find_variable);
  DRAMLENS_HOOK(table, cuLibraryGetManaged, find_variable);
  DRAMLENS_HOOK(table, cuMemGetInfo_v2, report_free_memory);
  // The driver allocates for these too, and does not say how much.
  for (const char* name : {"cuArrayCreate_v2", "cuArray3DCreate_v2", "cuMipmappedArrayCreate"}) {
    table.add(name, settle_before);
  }
}

void add_sharing_hooks(HookTable& table) {
  DRAMLENS_HOOK(table, cuIpcGetMemHandle, export_by_ipc);
  DRAMLENS_HOOK(table, cuIpcOpenMemHandle, import_by_ipc);
  DRAMLENS_HOOK(table, cuIpcOpenMemHandle_v2, import_by_ipc);
  DRAMLENS_HOOK(table, cuIpcCloseMemHandle, free_memory);
  for (const char* name : {"cuMemExportToShareableHandle", "cuMemImportFromShareableHandle", "cuMemPoolExportPointer",
                           "cuMemPoolImportPointer"}) {
    table.add(name, hazard_hook("the program shares memory with another process through IPC"));
  }
  for (const char* name : {"cuCtxEnablePeerAccess", "cuMemPoolSetAccess", "cuMulticastAddDevice"}) {
    table.add(name, hazard_hook("a peer GPU has access to the program's memory"));
  }
  for (const char* name : {"cuMemGetHandleForAddressRange", "cuPointerSetAttribute"}) {
    table.add(name, hazard_hook("the program has prepared memory for a network card or disk (RDMA)"));
  }
  for (const char* name : {"cuImportExternalMemory", "cuGraphicsMapResources"}) {
    table.add(name, hazard_hook("the program shares memory with a graphics API"));
  }
  table.add("cuGraphAddMemAllocNode", hazard_hook("the program has memory that a graph allocated"));
  table.add("cuSurfRefSetArray", hazard_hook("the program has a surface, and a snapshot cannot hold CUDA arrays"));
}

void add_array_hooks(HookTable& table) {
  const auto on_success = [](auto change) {
    return [change](const Call& call) {
      if (!call.has_succeeded()) return;
      const auto gate = call.enter_gate();
      change(call.session.program);
    };
  };
  table.add("cuSurfObjectCreate", on_success([](record::ProgramState& program) { ++program.surfaces; }));
  table.add("cuSurfObjectDestroy",
            on_success([](record::ProgramState& program) { program.surfaces -= program.surfaces != 0 ? 1 : 0; }));
  for (const char* name :
       {"cuTexObjectCreate", "cuTexRefSetArray", "cuTexRefSetAddress_v2", "cuTexRefSetAddress2D_v3"}) {
    table.add(name, on_success([](record::ProgramState& program) { program.has_textures = true; }));
  }
}

}  // namespace

void add_memory_hooks(HookTable& table) {
  add_allocation_hooks(table);
  add_sharing_hooks(table);
  add_array_hooks(table);
}

}  // namespace dramlens::collectors
