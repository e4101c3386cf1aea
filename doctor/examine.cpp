#include "doctor/examine.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <sstream>

#include "collectors/machine/gpu_access.h"
#include "config/options/output_pattern.h"
#include "config/output/installation.h"
#include "config/output/output_folder.h"
#include "doctor/child.h"
#include "doctor/self_test.h"
#include "doctor/system_files.h"
#include "report/analysis/analyze.h"

namespace dramlens::doctor {
namespace {

namespace fs = std::filesystem;

constexpr bool has_cuda = DRAMLENS_HAS_CUDA;
constexpr std::chrono::seconds self_test_limit{120};
constexpr std::chrono::seconds copies_limit{60};

class ScratchFolder {
 public:
  ScratchFolder() {
    std::string name = fs::temp_directory_path() / "dramlens-doctor-XXXXXX";
    if (!mkdtemp(name.data())) throw std::system_error(errno, std::generic_category(), "cannot create " + name);
    m_path = name;
  }
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(m_path, ignored);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  [[nodiscard]] const fs::path& path() const { return m_path; }

 private:
  fs::path m_path;
};

std::vector<std::string> probe_command(std::vector<std::string> words) {
  words.insert(words.begin(), {fs::read_symlink("/proc/self/exe"), "doctor", probe_flag});
  return words;
}

SelfTest run_self_test(int gpu) {
  const fs::path library = config::injection_library_path();
  if (!fs::exists(library)) return {.gpu = gpu, .problem = library.string() + " is missing. Install dramlens again."};
  const ScratchFolder folder;
  const ChildResult child = run_with_deadline(
      probe_command({"kernel", std::to_string(gpu)}),
      {{"CUDA_INJECTION64_PATH", library}, {"DRAMLENS_OUTPUT", config::literal_output_pattern(folder.path())}},
      self_test_limit);
  if (!child.problem.empty()) return {.gpu = gpu, .problem = "The test program failed: " + child.problem + "."};
  try {
    return read_self_test(gpu, report::analyze_files(config::find_profiles(folder.path())));
  } catch (const std::runtime_error&) {
    return {.gpu = gpu, .problem = "The library left no readable profile. " + child.output};
  }
}

[[maybe_unused]] void print_speed(int from, int to, bool peer_access, const collectors::CopySpeed& speed) {
  fmt::print("copied {} {} {:d} {} {} {:d}\n", from, to, peer_access, *speed.latency_ns, *speed.bytes_per_second,
             *speed.intact);
  std::fflush(stdout);  // the next measurement may hang
}

void read_speeds(const std::string& output, collectors::PeerLink& link) {
  std::istringstream lines(output);
  for (std::string line; std::getline(lines, line);) {
    std::string word;
    int from = 0;
    int to = 0;
    bool peer_access = false;
    double latency = 0;
    double bandwidth = 0;
    bool intact = false;
    std::istringstream fields(line);
    fields >> word >> from >> to >> peer_access >> latency >> bandwidth >> intact;
    if (fields && word == "copied" && from == link.from && to == link.to) {
      (peer_access ? link.on : link.off) = {latency, bandwidth, intact};
    }
  }
}

void measure_pair(int first, int second, std::vector<collectors::PeerLink>& links) {
  const ChildResult child =
      run_with_deadline(probe_command({"copies", std::to_string(first), std::to_string(second)}), {}, copies_limit);
  for (collectors::PeerLink& link : links) {
    if (std::min(link.from, link.to) != first || std::max(link.from, link.to) != second) continue;
    read_speeds(child.output, link);
    const collectors::CopySpeed& last = link.can_access == true ? link.on : link.off;
    if (!last.intact.has_value()) link.problem = child.problem;
  }
}

void keep_only(const std::vector<int>& chosen, MachineFacts& facts) {
  if (chosen.empty() || facts.gpus.empty()) return;
  for (const int gpu : chosen) {
    if (gpu < 0 || static_cast<size_t>(gpu) >= facts.gpus.size()) {
      throw std::runtime_error(
          fmt::format("--devices: there is no GPU {}; CUDA shows 0 to {}", gpu, facts.gpus.size() - 1));
    }
  }
  const auto unwanted = [&](int gpu) { return std::ranges::count(chosen, gpu) == 0; };
  std::erase_if(facts.gpus, [&](const collectors::GpuFacts& gpu) { return unwanted(gpu.device.ordinal); });
  std::erase_if(facts.links,
                [&](const collectors::PeerLink& link) { return unwanted(link.from) || unwanted(link.to); });
}

}  // namespace

MachineFacts examine_machine(const Examination& examination) {
  MachineFacts facts{.host = read_host_facts("/")};
  unsetenv("CUDA_INJECTION64_PATH");  // a shell set up for profiling must not have doctor itself profiled
  if constexpr (has_cuda) {
    collectors::Inventory inventory = collectors::take_inventory();
    facts.software = std::move(inventory.software);
    facts.gpus = std::move(inventory.gpus);
    facts.links = std::move(inventory.links);
    if (facts.host.driver_version.empty()) facts.host.driver_version = inventory.driver_version;
  }
  keep_only(examination.gpus, facts);
  for (collectors::GpuFacts& gpu : facts.gpus) {
    gpu.pci = read_pci_path("/", gpu.device.pci_address);
    if (examination.self_test) facts.self_tests.push_back(run_self_test(gpu.device.ordinal));
  }
  for (const collectors::PeerLink& link : facts.links) {
    if (examination.copies && link.from < link.to) measure_pair(link.from, link.to, facts.links);
  }
  return facts;
}

void run_probe(const std::vector<std::string>& words) {
  if constexpr (has_cuda) {
    if (words.size() == 2 && words[0] == "kernel") return collectors::run_self_test_kernel(std::stoi(words[1]));
    if (words.size() == 3 && words[0] == "copies") {
      return collectors::measure_copies(std::stoi(words[1]), std::stoi(words[2]), print_speed);
    }
  }
  throw std::runtime_error(fmt::format("{} is for dramlens's own use", probe_flag));
}

}  // namespace dramlens::doctor
