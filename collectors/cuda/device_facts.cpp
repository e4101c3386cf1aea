#include "collectors/cuda/device_facts.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "collectors/cuda/driver.h"
#include "collectors/cuda/nvml.h"

namespace dramlens::collectors {
namespace {

std::string device_uuid(int ordinal) {
  CUuuid uuid{};
  check(driver().cuDeviceGetUuid_v2(&uuid, ordinal));
  std::string text = "GPU";
  for (int i = 0; i < 16; ++i) {
    const bool starts_group = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
    text += fmt::format("{}{:02x}", starts_group ? "-" : "", static_cast<unsigned char>(uuid.bytes[i]));
  }
  return text;
}

}  // namespace

int device_attribute(int ordinal, CUdevice_attribute attribute) {
  int value = 0;
  return driver().cuDeviceGetAttribute(&value, attribute, ordinal) == CUDA_SUCCESS ? value : 0;
}

Device describe_device(int ordinal) {
  const auto attribute = [ordinal](CUdevice_attribute which) { return device_attribute(ordinal, which); };
  Device device;
  device.ordinal = ordinal;
  std::array<char, 256> text{};
  check(driver().cuDeviceGetName(text.data(), text.size(), ordinal));
  device.name = text.data();
  check(driver().cuDeviceGetPCIBusId(text.data(), text.size(), ordinal));
  device.pci_address = text.data();
  device.uuid = device_uuid(ordinal);
  device.compute_major = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  device.compute_minor = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  device.sm_count = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  device.sm_clock_khz = attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE);
  device.memory_clock_khz = attribute(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE);
  device.memory_bus_bits = attribute(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH);
  size_t memory_bytes = 0;
  check(driver().cuDeviceTotalMem(&memory_bytes, ordinal));
  device.memory_bytes = static_cast<int64_t>(memory_bytes);
  device.l2_bytes = attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
  device.max_persisting_bytes = attribute(CU_DEVICE_ATTRIBUTE_MAX_PERSISTING_L2_CACHE_SIZE);
  device.max_window_bytes = attribute(CU_DEVICE_ATTRIBUTE_MAX_ACCESS_POLICY_WINDOW_SIZE);
  device.ecc = attribute(CU_DEVICE_ATTRIBUTE_ECC_ENABLED) != 0;
  // No attribute tells this. The chips with counters for a link between partitions are GA100, GH100 and GB10x.
  const int major = device.compute_major;
  device.l2_partitions = (major == 8 && device.compute_minor == 0) || major == 9 || major == 10 ? 2 : 1;
  int count = 0;
  check(driver().cuDeviceGetCount(&count));
  for (int other = 0; other < count; ++other) device.visible_uuids.push_back(device_uuid(other));
  return device;
}

bool note_other_users(Device& device) {
  const ManagedGpu gpu = query_nvml(device.pci_address);
  bool has_changed = !device.display && gpu.display_active.value_or(false);
  device.display |= has_changed;
  const auto own = static_cast<unsigned>(getpid());
  const bool same_namespace = std::ranges::count(gpu.process_ids, own) > 0;
  // In a container our own pid is not in the list, so the others can be counted but not told from us.
  const size_t others = same_namespace || gpu.process_ids.empty() ? gpu.process_ids.size() : gpu.process_ids.size() - 1;
  for (size_t i = 0; i < others && device.other_processes.size() < 64; ++i) {
    std::string label = fmt::format("unnamed process {}", i + 1);
    if (same_namespace) {
      if (gpu.process_ids[i] == own) continue;
      std::string name;
      std::getline(std::ifstream(fmt::format("/proc/{}/comm", gpu.process_ids[i])), name);
      if (name.empty()) continue;
      label = fmt::format("{} {}", gpu.process_ids[i], name);
    }
    if (std::ranges::count(device.other_processes, label) > 0) continue;
    device.other_processes.push_back(label);
    has_changed = true;
  }
  return has_changed;
}

std::string driver_cuda_version() {
  const int version = driver_version();
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

}  // namespace dramlens::collectors
