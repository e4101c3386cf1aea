#include "collectors/cuda/nvml.h"

#include <array>

#include "collectors/cuda/shared_library.h"

namespace dramlens::collectors {
namespace {

// nvml.h is not in every toolkit, so the few calls used here are declared from its documented, versioned ABI.
struct ProcessInfo {
  unsigned pid;
  unsigned long long used_memory;
  unsigned gpu_instance;
  unsigned compute_instance;
};
constexpr int success = 0;
constexpr int virtualization_vgpu = 2;

struct Nvml {
  int (*initialize)();
  int (*driver_version)(char*, unsigned);
  int (*device_at)(const char*, void**);
  int (*display_active)(void*, int*);
  int (*mig_mode)(void*, unsigned*, unsigned*);
  int (*virtualization_mode)(void*, int*);
  int (*compute_processes)(void*, unsigned*, ProcessInfo*);
  int (*graphics_processes)(void*, unsigned*, ProcessInfo*);
};

std::optional<Nvml> open_nvml() {
  FunctionLoader loader{dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL)};
  if (loader.library == nullptr) return std::nullopt;
  Nvml table{};
  loader.load(table.initialize, "nvmlInit_v2");
  loader.load(table.driver_version, "nvmlSystemGetDriverVersion");
  loader.load(table.device_at, "nvmlDeviceGetHandleByPciBusId_v2");
  loader.load(table.display_active, "nvmlDeviceGetDisplayActive");
  loader.load(table.mig_mode, "nvmlDeviceGetMigMode");
  loader.load(table.virtualization_mode, "nvmlDeviceGetVirtualizationMode");
  loader.load(table.compute_processes, "nvmlDeviceGetComputeRunningProcesses_v3");
  loader.load(table.graphics_processes, "nvmlDeviceGetGraphicsRunningProcesses_v3");
  if (loader.missing != nullptr || table.initialize() != success) return std::nullopt;
  return table;
}

const std::optional<Nvml>& nvml() {
  static const std::optional<Nvml> table = open_nvml();
  return table;
}

}  // namespace

ManagedGpu query_nvml(const std::string& pci_address) {
  ManagedGpu gpu;
  void* device = nullptr;
  if (!nvml() || nvml()->device_at(pci_address.c_str(), &device) != success) return gpu;
  if (int active = 0; nvml()->display_active(device, &active) == success) gpu.display_active = active != 0;
  if (unsigned now = 0, next = 0; nvml()->mig_mode(device, &now, &next) == success) gpu.mig_enabled = now != 0;
  if (int mode = 0; nvml()->virtualization_mode(device, &mode) == success)
    gpu.virtual_gpu = mode == virtualization_vgpu;
  for (const auto list : {nvml()->compute_processes, nvml()->graphics_processes}) {
    std::array<ProcessInfo, 256> processes{};
    unsigned count = processes.size();
    if (list(device, &count, processes.data()) != success) continue;
    for (unsigned i = 0; i < count; ++i) gpu.process_ids.push_back(processes[i].pid);
  }
  return gpu;
}

std::string nvml_driver_version() {
  std::array<char, 96> version{};
  return nvml() && nvml()->driver_version(version.data(), version.size()) == success ? version.data() : "";
}

}  // namespace dramlens::collectors
