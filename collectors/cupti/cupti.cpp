#include "collectors/cupti/cupti.h"

#include <fmt/format.h>
#include <link.h>

#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <vector>

#include "base/helper_command.h"
#include "base/text.h"
#include "collectors/cuda/driver.h"

namespace dramlens::collectors {
namespace {

namespace fs = std::filesystem;

// Copies that the program has loaded come first: a second CUPTI in the process would refuse to serve it.
std::vector<std::string> candidates() {
  std::vector<std::string> paths;
  dl_iterate_phdr(
      [](dl_phdr_info* object, size_t, void* found) {
        if (fs::path(object->dlpi_name).filename().string().starts_with("libcupti")) {
          static_cast<std::vector<std::string>*>(found)->emplace_back(object->dlpi_name);
        }
        return 0;
      },
      &paths);

  std::vector<fs::path> folders;
  if (Dl_info self; dladdr(reinterpret_cast<void*>(&candidates), &self) != 0) {
    std::error_code ignored;
    const bool is_library = std::string_view(self.dli_fname).find(".so") != std::string_view::npos;
    const fs::path own = fs::canonical(is_library ? self.dli_fname : "/proc/self/exe", ignored).parent_path();
    folders = {own / "dramlens", own / "../lib/dramlens", own / "../lib64/dramlens"};
    // In a wheel, `own` is site-packages/dramlens/lib or bin, and NVIDIA's wheel is beside that package.
    folders.push_back(own / "../../nvidia/cu13/lib");
  }
  if (const std::string named = environment_value(cupti_folder_variable); !named.empty()) folders.emplace_back(named);
  folders.emplace_back(DRAMLENS_CUPTI_FOLDER);
  const char* home = std::getenv("CUDA_HOME");
  for (const fs::path toolkit : {home != nullptr ? home : "/usr/local/cuda", "/usr/local/cuda"}) {
    folders.insert(folders.end(), {toolkit / "lib64", toolkit / "lib", toolkit / "extras/CUPTI/lib64"});
  }
  folders.emplace_back();  // the loader's own search path
  for (const fs::path& folder : folders) {
    for (const char* name : {"libcupti.so.13", "libcupti.so.12"}) paths.push_back(folder / name);
  }
  return paths;
}

// CUPTI 13 needs a driver for CUDA 13.
bool suits_driver(const Cupti& table) {
  constexpr uint32_t first_of_cuda_13 = 130000;
  int driver_version = 0;
  try {
    driver().cuDriverGetVersion(&driver_version);
  } catch (const Problem&) {
    return true;
  }
  return table.version < first_of_cuda_13 || driver_version >= 13000;
}

std::optional<Cupti> try_open(const std::string& path, auto&& is_wanted) {
  FunctionLoader loader{dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)};
  if (loader.library == nullptr) return std::nullopt;
  Cupti table{.path = path};
  DRAMLENS_CUPTI_FUNCTIONS(DRAMLENS_LOAD_FUNCTION)
  if (loader.missing == nullptr) table.cuptiGetVersion(&table.version);
  if (loader.missing == nullptr && is_wanted(table)) return table;
  dlclose(loader.library);
  return std::nullopt;
}

Cupti open_cupti() {
  std::optional<Cupti> first;
  const auto is_better = [&first](const Cupti& table) {
    return !first || (table.has_all_counters() && suits_driver(table));
  };
  for (const std::string& path : candidates()) {
    if (auto table = try_open(path, is_better)) first = table;
    if (first && first->has_all_counters()) break;
  }
  if (first) return *first;
  throw Problem("cupti-version",
                "no libcupti from CUDA 12.6 Update 2 or newer was found. Install the CUDA Toolkit's CUPTI, or set "
                "CUDA_HOME to a toolkit that has it.");
}

}  // namespace

const Cupti& cupti() {
  // Never destroyed: callbacks arrive during exit.
  static const Cupti* const table = new Cupti(open_cupti());
  return *table;
}

void check(CUptiResult result, std::source_location where) {
  if (result == CUPTI_SUCCESS) return;
  const char* name = "an error";
  cupti().cuptiGetResultString(result, &name);
  switch (result) {
    case CUPTI_ERROR_INSUFFICIENT_PRIVILEGES:
      throw Problem("no-permission",
                    "this user may not read the GPU's counters. Run as root or with CAP_SYS_ADMIN, or have an "
                    "administrator load the driver with NVreg_RestrictProfilingToAdminUsers=0.");
    case CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES:
      throw Problem("no-permission",
                    "the hypervisor keeps the GPU's counters from this machine. Have an administrator set "
                    "enable_profiling for the vGPU.");
    case CUPTI_ERROR_HARDWARE_BUSY:
      throw Problem("counters-busy",
                    "another tool holds the GPU's counters. Wait for that profiler to end; if it is DCGM, run "
                    "`dcgmi profile --pause`.");
    case CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED:
      throw Problem("cupti-subscriber",
                    "another tool in this process already uses CUPTI, which serves only one. Run without the other "
                    "profiler or debugger (ncu, nsys, cuda-gdb, torch.profiler).");
    case CUPTI_ERROR_NOT_SUPPORTED:
    case CUPTI_ERROR_NOT_COMPATIBLE:
    case CUPTI_ERROR_VIRTUALIZED_DEVICE_NOT_SUPPORTED:
    case CUPTI_ERROR_NOT_INITIALIZED:
      throw Problem("counters-unsupported",
                    fmt::format("CUPTI offers no counters here ({}): the cause may be MPS, a GPU older than Turing, "
                                "or a driver older than {}. `dramlens doctor` tells which.",
                                name, cupti().path));
    default:
      throw Problem("cupti-error", fmt::format("CUPTI returned {} ({}:{}). `dramlens doctor` checks this machine.",
                                               name, fs::path(where.file_name()).filename().string(), where.line()));
  }
}

int64_t cupti_epoch_ns() {
  static const int64_t epoch = [] {
    uint64_t now = 0;
    if (cupti().cuptiGetTimestamp(&now) != CUPTI_SUCCESS) return int64_t{0};
    const std::chrono::nanoseconds unix_now = std::chrono::system_clock::now().time_since_epoch();
    const std::chrono::nanoseconds difference = unix_now - std::chrono::nanoseconds(now);
    // A small difference is the time between the two readings of one clock.
    return std::chrono::abs(difference) < std::chrono::minutes(1) ? 0 : difference.count();
  }();
  return epoch;
}

void initialize_counters() {
  static const CUptiResult result = [] {
    auto params = DRAMLENS_PARAMS(Profiler_Initialize);
    return cupti().cuptiProfilerInitialize(&params);
  }();
  check(result);
}

void require_counter_support(int device_ordinal) {
  initialize_counters();
  auto params = DRAMLENS_PARAMS(Profiler_DeviceSupported);
  params.cuDevice = device_ordinal;
  params.api = CUPTI_PROFILER_RANGE_PROFILING;
  check(cupti().cuptiProfilerDeviceSupported(&params));
  if (params.isSupported == CUPTI_PROFILER_CONFIGURATION_SUPPORTED) return;
  const char* cause = "this kind of GPU. Use a Turing or newer one, or `dramlens import` nvprof's output";
  const auto refused = [](auto level) {
    return level == CUPTI_PROFILER_CONFIGURATION_UNSUPPORTED || level == CUPTI_PROFILER_CONFIGURATION_DISABLED;
  };
  if (refused(params.sli)) cause = "GPUs joined by SLI. Turn SLI off";
  if (refused(params.vGpu)) cause = "this vGPU. Have an administrator set enable_profiling for it";
  if (refused(params.confidentialCompute)) cause = "confidential computing. Use a GPU that has it off";
  if (refused(params.wsl)) cause = "this version of WSL. Use WSL 2 on Windows 11";
  throw Problem("counters-unsupported", fmt::format("CUPTI offers no counters for {}.", cause));
}

std::string chip_name(int device_ordinal) {
  initialize_counters();
  auto params = DRAMLENS_PARAMS(Device_GetChipName);
  params.deviceIndex = device_ordinal;
  check(cupti().cuptiDeviceGetChipName(&params));
  return params.pChipName;
}

}  // namespace dramlens::collectors
