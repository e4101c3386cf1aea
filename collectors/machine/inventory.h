// The GPUs of a machine, the links between them and their software.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "profile/profile.h"

namespace dramlens::collectors {

// Versions are 1000 x major + 10 x minor, as CUDA gives them; 0 if unknown.
struct SoftwareFacts {
  std::string driver_problem;  // why the driver cannot be used
  int driver_cuda_version = 0;
  int toolkit_version = 0;  // that dramlens was built with
  std::string cupti_problem;
  std::string cupti_path;
  int cupti_api_version = 0;
};

enum class Iommu { unknown, off, passthrough, translating };

// The way from one GPU to its PCIe root.
struct PciPath {
  Iommu iommu = Iommu::unknown;
  bool acs_known = false;
  std::vector<std::string> redirecting_bridges;  // those whose ACS sends peer traffic up to the root
};

struct Attribute {
  std::string name;
  int64_t value = 0;
};

struct GpuFacts {
  Device device;
  std::vector<Attribute> attributes;  // the limits that Device does not hold
  std::optional<bool> mig;            // these three need NVML
  std::optional<bool> vgpu;
  std::optional<bool> display;
  bool mps = false;
  PciPath pci;
};

struct CopySpeed {
  std::optional<double> latency_ns;
  std::optional<double> bytes_per_second;
  std::optional<bool> intact;  // whether the data arrived unchanged
};

// Copies from one GPU to another, with peer access off and on.
struct PeerLink {
  int from = 0;
  int to = 0;
  std::optional<bool> can_access;
  CopySpeed off;
  CopySpeed on;
  std::string problem;  // why the measurement stopped early
};

struct Inventory {
  SoftwareFacts software;
  std::vector<GpuFacts> gpus;   // without their PCI paths
  std::vector<PeerLink> links;  // without speeds
  std::string driver_version;   // as NVML gives it
};

}  // namespace dramlens::collectors
