#include "doctor/system_files.h"

#include <algorithm>
#include <charconv>
#include <fstream>

#include "base/text.h"
#include "config/job/process_tree.h"

namespace dramlens::doctor {
namespace {

namespace fs = std::filesystem;

std::string first_line_of(const fs::path& file) {
  const std::string text = config::read_small_file(file);
  return text.substr(0, text.find('\n'));
}

// The rest of the first line that starts with `key`.
std::string field_of(const fs::path& file, std::string_view key) {
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(key)) return std::string(trimmed(std::string_view(line).substr(key.size())));
  }
  return {};
}

std::string driver_version(const fs::path& root) {
  const std::string banner = field_of(root / "proc/driver/nvidia/version", "NVRM version:");
  for (const std::string_view word : words_of(banner)) {
    if (word.find('.') != std::string_view::npos && word.find_first_not_of("0123456789.") == std::string_view::npos) {
      return std::string(word);
    }
  }
  return {};
}

bool has_sys_admin(const fs::path& root) {
  constexpr int cap_sys_admin = 21;
  const std::string mask = field_of(root / "proc/self/status", "CapEff:");
  uint64_t capabilities = 0;
  std::from_chars(mask.data(), mask.data() + mask.size(), capabilities, 16);
  return (capabilities >> cap_sys_admin & 1) != 0;
}

void find_daemons(const fs::path& root, HostFacts& facts) {
  std::error_code error;
  for (fs::directory_iterator entry(root / "proc", error), end; !error && entry != end; entry.increment(error)) {
    const std::string pid = entry->path().filename();
    if (pid.find_first_not_of("0123456789") != std::string::npos) continue;
    const std::string name = first_line_of(entry->path() / "comm");  // the kernel keeps 15 letters
    const std::string label = (pid + " ").append(name);
    if (name == "nv-hostengine" || name.starts_with("dcgm")) facts.dcgm.push_back(label);
    if (name.starts_with("nvidia-cuda-mps")) facts.mps.push_back(label);
  }
  // A container hides the host's processes, but may share these files with it.
  constexpr const char* dcgm_pid_file = "/run/nvhostengine.pid";
  const std::string pipe_folder = environment_value("CUDA_MPS_PIPE_DIRECTORY");
  const fs::path mps_pipe = fs::path(pipe_folder.empty() ? "/tmp/nvidia-mps" : pipe_folder) / "control";
  const auto exists = [&](const fs::path& file) { return fs::exists(root / file.relative_path(), error); };
  if (facts.dcgm.empty() && exists(dcgm_pid_file)) facts.dcgm.emplace_back(dcgm_pid_file);
  if (facts.mps.empty() && exists(mps_pipe)) facts.mps.push_back(mps_pipe);
  std::ranges::sort(facts.dcgm);
  std::ranges::sort(facts.mps);
}

collectors::Iommu iommu_mode(const fs::path& root, const fs::path& device) {
  std::error_code error;
  if (fs::exists(device / "iommu_group", error)) {
    const std::string type = first_line_of(device / "iommu_group/type");  // since Linux 5.11
    return type == "identity"        ? collectors::Iommu::passthrough
           : type.starts_with("DMA") ? collectors::Iommu::translating
                                     : collectors::Iommu::unknown;
  }
  // A container may hide the group, so only an empty list of IOMMUs shows that there is none.
  return fs::is_empty(root / "sys/class/iommu", error) && !error ? collectors::Iommu::off : collectors::Iommu::unknown;
}

// Whether a bridge's ACS redirects peer traffic; nothing if its configuration space is cut short, as it is for all
// but root.
std::optional<bool> acs_redirects(const std::string& config) {
  constexpr size_t first_extended_capability = 0x100;
  constexpr uint32_t acs_capability = 0x000d;
  constexpr uint32_t request_or_completion_redirect = 0b1100;
  if (config.size() <= first_extended_capability) return std::nullopt;
  const auto dword = [&](size_t offset) {
    uint32_t value = 0;
    for (size_t i = 0; i < 4; ++i) value |= uint32_t{static_cast<unsigned char>(config[offset + i])} << (8 * i);
    return value;
  };
  size_t offset = first_extended_capability;
  // The bound on steps ends a list that loops.
  for (size_t step = 0; step < config.size() / 4 && offset >= first_extended_capability; ++step) {
    if (offset + 8 > config.size()) return std::nullopt;
    if ((dword(offset) & 0xffff) == acs_capability) {
      return (dword(offset + 4) >> 16 & request_or_completion_redirect) != 0;
    }
    offset = dword(offset) >> 20 & 0xffc;
  }
  return false;
}

bool is_pci_function(const std::string& name) {
  return std::ranges::count(name, ':') == 2 && name.find('.') != std::string::npos;
}

}  // namespace

HostFacts read_host_facts(const fs::path& root) {
  HostFacts facts;
  facts.driver_version = driver_version(root);
  const std::string restricted = field_of(root / "proc/driver/nvidia/params", "RmProfilingAdminOnly:");
  if (!restricted.empty()) facts.counters_restricted = restricted != "0";
  facts.privileged = has_sys_admin(root);
  facts.virtual_machine = field_of(root / "proc/cpuinfo", "flags").find(" hypervisor") != std::string::npos;
  find_daemons(root, facts);
  return facts;
}

collectors::PciPath read_pci_path(const fs::path& root, const std::string& address) {
  std::string name = lower_case(address);
  while (name.starts_with('0') && name.find(':') > 4) name.erase(0, 1);
  std::error_code error;
  const fs::path device = fs::canonical(root / "sys/bus/pci/devices" / name, error);
  if (error || !is_pci_function(name)) return {};

  collectors::PciPath path{.iommu = iommu_mode(root, device),
                           .acs_known = is_pci_function(device.parent_path().filename())};
  for (fs::path bridge = device.parent_path(); is_pci_function(bridge.filename()); bridge = bridge.parent_path()) {
    const std::optional<bool> redirects = acs_redirects(config::read_small_file(bridge / "config"));
    if (!redirects) path.acs_known = false;
    if (redirects.value_or(false)) path.redirecting_bridges.push_back(bridge.filename());
  }
  return path;
}

}  // namespace dramlens::doctor
