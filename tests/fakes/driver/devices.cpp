// Starting the driver, and what it tells of its devices.
#include <unistd.h>

#include <array>
#include <cstring>

#include "tests/fakes/driver/call.h"
#include "tests/fakes/machine/quirks.h"

using namespace fake;

namespace {

int attribute_of(const Gpu& gpu, CUdevice_attribute attribute) {
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return 9;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return gpu.model.sm_count;
    case CU_DEVICE_ATTRIBUTE_CLOCK_RATE:
    case CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE: return memory_clock_khz();
    case CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH: return gpu.model.bus_bits;
    case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE: return gpu.model.l2_bytes;
    case CU_DEVICE_ATTRIBUTE_MAX_PERSISTING_L2_CACHE_SIZE: return gpu.model.l2_bytes / 2;
    case CU_DEVICE_ATTRIBUTE_MAX_ACCESS_POLICY_WINDOW_SIZE: return 1 << 20;
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE: return 32;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK: return 1024;
    case CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING:
    case CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY:
    case CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY:
    case CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH: return 1;
    case CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS:
    case CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES: return has(Quirk::pageable_access) ? 1 : 0;
    default: return 0;
  }
}

// Tools take turns by a GPU's UUID, so unrelated test runs must not share one.
CUuuid uuid_of(const Gpu& gpu) {
  const std::string folder = machine_folder();
  const std::array<uint64_t, 2> halves{folder.empty() ? getpid() : std::hash<std::string>()(folder),
                                       static_cast<uint64_t>(gpu.ordinal)};
  CUuuid uuid{};
  std::memcpy(uuid.bytes, halves.data(), sizeof(uuid.bytes));
  return uuid;
}

const char* name_of(CUresult error) {
  switch (error) {
#define NAME_CASE(name) \
  case name: return #name
    NAME_CASE(CUDA_SUCCESS);
    NAME_CASE(CUDA_ERROR_INVALID_VALUE);
    NAME_CASE(CUDA_ERROR_OUT_OF_MEMORY);
    NAME_CASE(CUDA_ERROR_NOT_INITIALIZED);
    NAME_CASE(CUDA_ERROR_NO_DEVICE);
    NAME_CASE(CUDA_ERROR_INVALID_DEVICE);
    NAME_CASE(CUDA_ERROR_INVALID_IMAGE);
    NAME_CASE(CUDA_ERROR_INVALID_CONTEXT);
    NAME_CASE(CUDA_ERROR_PEER_ACCESS_UNSUPPORTED);
    NAME_CASE(CUDA_ERROR_JIT_COMPILER_NOT_FOUND);
    NAME_CASE(CUDA_ERROR_INVALID_HANDLE);
    NAME_CASE(CUDA_ERROR_ILLEGAL_STATE);
    NAME_CASE(CUDA_ERROR_NOT_FOUND);
    NAME_CASE(CUDA_ERROR_NOT_READY);
    NAME_CASE(CUDA_ERROR_ILLEGAL_ADDRESS);
    NAME_CASE(CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED);
    NAME_CASE(CUDA_ERROR_PEER_ACCESS_NOT_ENABLED);
    NAME_CASE(CUDA_ERROR_CONTEXT_IS_DESTROYED);
    NAME_CASE(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    NAME_CASE(CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
    NAME_CASE(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    NAME_CASE(CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
    default: return nullptr;
  }
}

}  // namespace

// It loads the tool, so the first call has no callbacks.
CUresult cuInit(unsigned /*flags*/) {
  return initialize();
}

CUresult cuDriverGetVersion(int* version) {
  if (has(Quirk::stub_driver)) return CUDA_ERROR_STUB_LIBRARY;
  *version = CUDA_VERSION;
  return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult error, const char** name) {
  *name = name_of(error);
  return *name != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDeviceGetCount(int* count) {
  return DRIVER_CALL(cuDeviceGetCount, count)([&] { *count = static_cast<int>(gpus().size()); });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return DRIVER_CALL(cuDeviceGet, device, ordinal)([&] { *device = gpu_at(ordinal).ordinal; });
}

CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  return DRIVER_CALL(cuDeviceGetName, name, size,
                     device)([&] { std::snprintf(name, size, "%s", gpu_at(device).model.name); });
}

// In a PCI domain that no host has, so that nothing is found under this address.
CUresult cuDeviceGetPCIBusId(char* address, int size, CUdevice device) {
  return DRIVER_CALL(cuDeviceGetPCIBusId, address, size,
                     device)([&] { std::snprintf(address, size, "FFFF:F%d:00.0", gpu_at(device).ordinal); });
}

CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
  return DRIVER_CALL(cuDeviceGetUuid_v2, uuid, device)([&] { *uuid = uuid_of(gpu_at(device)); });
}

CUresult cuDeviceTotalMem_v2(size_t* bytes, CUdevice device) {
  return DRIVER_CALL(cuDeviceTotalMem_v2, bytes, device)([&] { *bytes = gpu_at(device).model.memory_bytes; });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  return DRIVER_CALL(cuDeviceGetAttribute, value, attribute,
                     device)([&] { *value = attribute_of(gpu_at(device), attribute); });
}

CUresult cuDeviceCanAccessPeer(int* can, CUdevice device, CUdevice peer) {
  return DRIVER_CALL(cuDeviceCanAccessPeer, can, device,
                     peer)([&] { *can = are_peers(gpu_at(device), gpu_at(peer)) ? 1 : 0; });
}
