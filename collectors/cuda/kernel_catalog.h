// The kernels of one context, and the device variables that come with them. Its context must be current.
#pragma once

#include <cuda.h>

#include <memory>
#include <unordered_map>
#include <unordered_set>

#include "config/options/settings.h"
#include "record/code/cubin_index.h"
#include "record/program/program_state.h"

namespace dramlens::collectors {

struct Kernel {
  struct Parameter {
    size_t offset;
    size_t size;
  };

  CUfunction function = nullptr;
  CUmodule module = nullptr;
  std::string name;
  uint32_t namesake = 0;  // tells it from kernels of the same name with other code
  uint64_t code_hash = 0;
  bool passes_filter = true;
  uint32_t registers = 0;
  uint32_t static_shared_bytes = 0;
  uint32_t local_bytes = 0;
  uint64_t launch_allocation = 0;  // what the driver may allocate when it is launched: stacks and the device heap
  std::vector<Parameter> parameters;
  std::optional<record::KernelCode> code;
  uint32_t most_shared_bytes_replayed = 0;
};

class KernelCatalog {
 public:
  KernelCatalog(CUcontext context, int device_ordinal, const config::Settings& settings,
                const record::CubinIndex& cubins, record::ProgramState& program)
      : m_context(context), m_device(device_ordinal), m_settings(settings), m_cubins(cubins), m_program(program) {}

  // `handle` is a CUfunction or a CUkernel. Null if the driver knows neither, in which case the launch will fail.
  const std::shared_ptr<Kernel>& find(CUfunction handle);
  // Null unless it has been launched.
  std::shared_ptr<Kernel> find_known(CUfunction handle) const;

  // Enters into the memory map the variables of every module that has had a launch. It may wait for the GPU.
  void locate_variables();
  bool has_unlocated_variables(const Kernel& kernel) const { return m_unlocated.contains(kernel.module); }

  // Handles may be reused afterwards.
  void code_will_be_unloaded();

 private:
  struct Namesake {
    CUfunction function = nullptr;  // null after an unload
    size_t text_hash = 0;
  };

  uint32_t namesake_number(const Kernel& kernel);
  std::shared_ptr<Kernel> describe(CUfunction handle);
  uint64_t launch_allocation(const Kernel& kernel) const;
  bool locate(CUmodule module, const std::vector<record::DeviceVariable>& variables);

  CUcontext m_context;
  int m_device;
  const config::Settings& m_settings;
  const record::CubinIndex& m_cubins;
  record::ProgramState& m_program;
  std::unordered_map<CUfunction, std::shared_ptr<Kernel>> m_kernels;
  std::unordered_map<std::string, std::vector<Namesake>> m_namesakes;
  std::unordered_set<CUmodule> m_modules;
  std::unordered_set<CUmodule> m_unlocated;
  std::vector<std::shared_ptr<Kernel>> m_first_of_new_modules;
  bool m_has_unloaded_code = false;  // since the variables in the memory map were last checked
};

}  // namespace dramlens::collectors
