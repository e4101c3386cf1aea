#include <fmt/format.h>
#include <unistd.h>

#include "collectors/cuda/device_facts.h"
#include "collectors/cuda/driver.h"
#include "collectors/cuda/nvml.h"
#include "collectors/cupti/cupti.h"
#include "collectors/machine/gpu_access.h"

namespace dramlens::collectors {
namespace {

constexpr std::pair<const char*, CUdevice_attribute> listed_attributes[] = {
    {"warp_size", CU_DEVICE_ATTRIBUTE_WARP_SIZE},
    {"max_threads_per_block", CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK},
    {"max_threads_per_sm", CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR},
    {"max_blocks_per_sm", CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR},
    {"max_block_x", CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X},
    {"max_block_y", CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y},
    {"max_block_z", CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z},
    {"max_grid_x", CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X},
    {"max_grid_y", CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y},
    {"max_grid_z", CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z},
    {"registers_per_block", CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK},
    {"registers_per_sm", CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR},
    {"shared_bytes_per_block", CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK},
    {"shared_bytes_per_block_opt_in", CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN},
    {"shared_bytes_per_sm", CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR},
    {"constant_bytes", CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY},
    {"max_pitch", CU_DEVICE_ATTRIBUTE_MAX_PITCH},
    {"texture_alignment", CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT},
    {"max_texture_1d", CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_WIDTH},
    {"max_texture_2d_width", CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_WIDTH},
    {"max_texture_3d_width", CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH},
    {"copy_engines", CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT},
    {"compute_mode", CU_DEVICE_ATTRIBUTE_COMPUTE_MODE},
    {"kernel_time_limit", CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT},
    {"integrated", CU_DEVICE_ATTRIBUTE_INTEGRATED},
    {"maps_host_memory", CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY},
    {"unified_addressing", CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING},
    {"managed_memory", CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY},
    {"compression", CU_DEVICE_ATTRIBUTE_GENERIC_COMPRESSION_SUPPORTED},
    {"compute_preemption", CU_DEVICE_ATTRIBUTE_COMPUTE_PREEMPTION_SUPPORTED},
    {"cooperative_launch", CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH},
};

GpuFacts describe_gpu(int ordinal) {
  GpuFacts gpu{.device = describe_device(ordinal)};
  for (const auto& [name, attribute] : listed_attributes) {
    gpu.attributes.push_back({name, device_attribute(ordinal, attribute)});
  }
  gpu.mps = device_attribute(ordinal, CU_DEVICE_ATTRIBUTE_MPS_ENABLED) != 0;
  const ManagedGpu managed = query_nvml(gpu.device.pci_address);
  gpu.display = managed.display_active;
  gpu.vgpu = managed.virtual_gpu;
  gpu.mig = managed.mig_enabled;
  if (!gpu.mig && gpu.vgpu) gpu.mig = false;  // NVML works, so this GPU has no such mode
  for (const unsigned pid : managed.process_ids) {
    if (pid != static_cast<unsigned>(getpid())) gpu.device.other_processes.push_back(fmt::format("pid {}", pid));
  }
  return gpu;
}

void list_gpus(Inventory& facts) {
  check(driver().cuDriverGetVersion(&facts.software.driver_cuda_version));
  int count = 0;
  if (const CUresult started = driver().cuInit(0); started != CUDA_ERROR_NO_DEVICE) {
    check(started);
    check(driver().cuDeviceGetCount(&count));
  }
  if (count == 0) throw Problem("no-gpu", "the driver shows this process no GPU.");
  for (int from = 0; from < count; ++from) {
    facts.gpus.push_back(describe_gpu(from));
    for (int to = 0; to < count; ++to) {
      if (to == from) continue;
      PeerLink& link = facts.links.emplace_back(PeerLink{from, to});
      if (int possible = 0; driver().cuDeviceCanAccessPeer(&possible, from, to) == CUDA_SUCCESS) {
        link.can_access = possible != 0;
      }
    }
  }
}

}  // namespace

Inventory take_inventory() {
  Inventory facts;
  SoftwareFacts& software = facts.software;
  software.toolkit_version = CUDA_VERSION;
  try {
    list_gpus(facts);
  } catch (const Problem& problem) {
    software.driver_problem = problem.what();
  }
  try {
    software.cupti_api_version = static_cast<int>(cupti().version);
    software.cupti_path = cupti().path;
  } catch (const Problem& problem) {
    software.cupti_problem = problem.what();
  }
  facts.driver_version = nvml_driver_version();
  return facts;
}

std::string chip_of_gpu(int ordinal) {
  int count = 0;
  if (driver().cuInit(0) == CUDA_SUCCESS) check(driver().cuDeviceGetCount(&count));
  if (ordinal >= count) throw std::runtime_error(fmt::format("CUDA shows no GPU {}.", ordinal));
  return chip_name(ordinal);
}

}  // namespace dramlens::collectors
