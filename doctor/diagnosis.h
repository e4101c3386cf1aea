// What `dramlens doctor` found out about a machine, and what it concludes. docs/doctor.md has the JSON form.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "collectors/machine/inventory.h"
#include "profile/profile.h"

namespace dramlens::doctor {

struct HostFacts {
  std::string driver_version;               // of the kernel module
  std::optional<bool> counters_restricted;  // to administrators
  bool privileged = false;
  bool virtual_machine = false;
  std::vector<std::string> dcgm;  // signs of it: "pid name" of a process, or a file
  std::vector<std::string> mps;
};

struct SelfTestFigure {
  std::string name;
  double expected = 0;
  double measured = 0;
};

struct SelfTest {
  int gpu = 0;
  std::vector<SelfTestFigure> figures;  // empty if no bytes were counted
  double noise_bytes = 0;
  std::string problem;
  std::vector<Notice> notices;  // the profile's
};

// Copies between the host and one GPU, from a saved test.
struct HostLink {
  int gpu = 0;
  std::string model;
  std::optional<double> to_gpu_bytes_per_second;
  std::optional<double> to_host_bytes_per_second;
};

// One GPU's row of a saved topology, numbered as nvidia-smi does.
struct GpuRoutes {
  int gpu = 0;
  std::map<int, std::string> routes;  // to each other GPU: "NV12", "PHB"

  bool operator==(const GpuRoutes&) const = default;
};

struct MachineFacts {
  HostFacts host;
  collectors::SoftwareFacts software;
  std::vector<collectors::GpuFacts> gpus;
  std::vector<collectors::PeerLink> links;
  std::vector<SelfTest> self_tests;
  std::vector<HostLink> host_links;
  std::vector<GpuRoutes> topology;
};

enum class Status { ok, unknown, warning, failed };

struct Check {
  std::string id;
  Status status = Status::ok;
  std::string text;
  std::string remedy;
  std::optional<int> gpu;
};

struct PeerFinding {
  std::string id;
  std::vector<std::pair<int, int>> pairs;  // the lower ordinal first
  std::string text;
  std::string next_step;
};

struct Diagnosis {
  MachineFacts facts;
  std::vector<Check> checks;  // none for a saved file
  std::vector<PeerFinding> findings;
  std::optional<bool> can_profile;
};

inline const char* to_string(Status status) {
  constexpr const char* names[] = {"ok", "unknown", "warning", "failed"};
  return names[static_cast<int>(status)];
}

inline const char* to_string(collectors::Iommu mode) {
  constexpr const char* names[] = {"unknown", "off", "passthrough", "translating"};
  return names[static_cast<int>(mode)];
}

inline const char* acs_state(const collectors::PciPath& path) {
  return !path.redirecting_bridges.empty() ? "redirecting" : path.acs_known ? "off" : "unknown";
}

}  // namespace dramlens::doctor
