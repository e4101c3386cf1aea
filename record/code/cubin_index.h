// What the loaded device code can do besides changing the memory that the program allocated. Any thread may call.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace dramlens::record {

struct DeviceVariable {
  std::string name;
  bool managed = false;
};

struct KernelCode {
  bool prints = false;
  bool uses_heap = false;
  bool launches_kernels = false;
  std::vector<std::string> children;  // the kernels that it can launch
  size_t text_hash = 0;               // of the latest kernel of this name
  bool has_namesakes = false;         // with other instructions, as generated kernels often have
  // The writable variables of each loaded module that has a kernel of this name.
  std::vector<std::shared_ptr<const std::vector<DeviceVariable>>> variables;
};

// CUPTI shows a module's code but not its handle, so kernels are found by name. Namesakes share their worst traits.
class CubinIndex {
 public:
  void add(std::string_view cubin);
  std::optional<KernelCode> find(std::string_view kernel_name) const;
  // The newest toolkit that made any of the code, as cuDriverGetVersion numbers them. Only CUDA 13 and later say so.
  int cuda_version() const { return m_cuda_version; }

 private:
  mutable std::mutex m_mutex;
  std::atomic<int> m_cuda_version = 0;
  std::unordered_map<size_t, KernelCode> m_kernels;  // by the name's hash: libraries bring many long names
};

}  // namespace dramlens::record
