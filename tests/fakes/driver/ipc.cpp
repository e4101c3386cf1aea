// Device memory that two processes share.
#include <unistd.h>

#include <cstring>

#include "tests/fakes/driver/call.h"
#include "tests/fakes/machine/address_space.h"
#include "tests/fakes/machine/queue.h"

using namespace fake;

namespace {

// What a CUipcMemHandle holds here.
struct Export {
  pid_t process;
  int descriptor;
  CUdevice device;
  uint64_t bytes;
};

}  // namespace

CUresult cuIpcGetMemHandle(CUipcMemHandle* handle, CUdeviceptr address) {
  return DRIVER_CALL(cuIpcGetMemHandle, handle, address)([&] {
    const Region& region = region_at(address);
    require(region.context != nullptr && !region.is_on_host() && !region.is_managed);
    const Export exported{getpid(), region.storage->exported_descriptor(), region.storage->gpu()->ordinal,
                          region.bytes};
    *handle = {};
    std::memcpy(handle->reserved, &exported, sizeof(exported));
  });
}

CUresult cuIpcOpenMemHandle_v2(CUdeviceptr* address, CUipcMemHandle handle, unsigned flags) {
  return DRIVER_CALL(cuIpcOpenMemHandle_v2, address, handle, flags)([&] {
    Export exported{};
    std::memcpy(&exported, handle.reserved, sizeof(exported));
    require(exported.process != getpid(), CUDA_ERROR_INVALID_CONTEXT);
    const std::string file = "/proc/" + std::to_string(exported.process) + "/fd/" + std::to_string(exported.descriptor);
    const auto storage = std::make_shared<Storage>(gpu_at(exported.device), exported.bytes, file.c_str());
    *address = add_region({reserve_addresses(exported.bytes), exported.bytes, storage, current_context()});
  });
}

CUresult cuIpcCloseMemHandle(CUdeviceptr address) {
  return DRIVER_CALL(cuIpcCloseMemHandle, address)([&] {
    barrier(current_context(), "cuIpcCloseMemHandle");
    remove_region(address);
  });
}

// There is no graphics API here that could have exported anything.
CUresult cuImportExternalMemory(CUexternalMemory* memory, const CUDA_EXTERNAL_MEMORY_HANDLE_DESC* exported) {
  return DRIVER_CALL(cuImportExternalMemory, memory, exported)([] { throw Refusal{CUDA_ERROR_INVALID_HANDLE}; });
}
