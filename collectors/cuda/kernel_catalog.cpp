#include "collectors/cuda/kernel_catalog.h"

#include <algorithm>
#include <utility>

#include "collectors/cuda/cuda_handles.h"
#include "collectors/cuda/device_facts.h"
#include "profile/demangle.h"
#include "record/store/hash.h"

namespace dramlens::collectors {

const std::shared_ptr<Kernel>& KernelCatalog::find(CUfunction handle) {
  std::shared_ptr<Kernel>& kernel = m_kernels[handle];
  if (!kernel) kernel = describe(handle);
  return kernel;
}

std::shared_ptr<Kernel> KernelCatalog::find_known(CUfunction handle) const {
  const auto found = m_kernels.find(handle);
  return found != m_kernels.end() ? found->second : nullptr;
}

std::shared_ptr<Kernel> KernelCatalog::describe(CUfunction handle) {
  if (handle == nullptr) return nullptr;
  const RelaxedCapture relaxed;
  const Driver& cuda = driver();
  auto kernel = std::make_shared<Kernel>();
  // The runtime passes a CUkernel. Asking for its function loads the code, as the launch would have.
  if (cuda.cuKernelGetFunction(&kernel->function, reinterpret_cast<CUkernel>(handle)) != CUDA_SUCCESS) {
    kernel->function = handle;
  }
  const char* name = nullptr;
  if (cuda.cuFuncGetName(&name, kernel->function) != CUDA_SUCCESS) return nullptr;
  cuda.cuFuncLoad(kernel->function);
  cuda.cuFuncGetModule(&kernel->module, kernel->function);
  const auto attribute = [&](CUfunction_attribute which) {
    int value = 0;
    cuda.cuFuncGetAttribute(&value, which, kernel->function);
    return static_cast<uint32_t>(value);
  };
  kernel->name = name;
  kernel->passes_filter = !m_settings.kernel_name || m_settings.kernel_name->matches(demangle(name));
  if (!kernel->passes_filter) m_program.left_out.note_kernel(function_name(demangle(name)));
  kernel->registers = attribute(CU_FUNC_ATTRIBUTE_NUM_REGS);
  kernel->static_shared_bytes = attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
  kernel->local_bytes = attribute(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
  // The driver does not tell how many there are.
  for (Kernel::Parameter next{}; cuda.cuFuncGetParamInfo(kernel->function, kernel->parameters.size(), &next.offset,
                                                         &next.size) == CUDA_SUCCESS;) {
    kernel->parameters.push_back(next);
  }
  kernel->code = m_cubins.find(name);
  kernel->launch_allocation = launch_allocation(*kernel);
  kernel->namesake = namesake_number(*kernel);
  kernel->code_hash = record::Hash().add(m_device).add(name).add(kernel->registers).add(kernel->namesake).value;

  // What it allocates, any later kernel can change.
  if (kernel->code && kernel->code->uses_heap) m_program.add_hazard("the program uses the device heap");
  if (kernel->code && !kernel->code->variables.empty() && m_modules.insert(kernel->module).second) {
    m_first_of_new_modules.push_back(kernel);
  }
  return kernel;
}

// Which cubin a function came from cannot be asked, so namesakes are numbered in the order of their first launches.
uint32_t KernelCatalog::namesake_number(const Kernel& kernel) {
  if (!kernel.code) return 0;
  auto& numbers = m_namesakes[kernel.name];
  const auto known = std::ranges::find_if(numbers, [&](const Namesake& each) {
    return !kernel.code->has_namesakes || each.function == kernel.function ||
           (each.function == nullptr && each.text_hash == kernel.code->text_hash);
  });
  const auto number = static_cast<uint32_t>(known - numbers.begin());
  (known != numbers.end() ? *known : numbers.emplace_back()) = Namesake{kernel.function, kernel.code->text_hash};
  return number;
}

uint64_t KernelCatalog::launch_allocation(const Kernel& kernel) const {
  // A context starts with stacks of this size, for as many threads as the GPU can hold.
  constexpr uint32_t usual_stack_bytes = 1024;
  size_t bytes = 0;
  if (kernel.code && kernel.code->uses_heap) driver().cuCtxGetLimit(&bytes, CU_LIMIT_MALLOC_HEAP_SIZE);
  if (kernel.local_bytes <= usual_stack_bytes) return bytes;
  const uint64_t threads = device_attribute(m_device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT) *
                           device_attribute(m_device, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
  return bytes + threads * (kernel.local_bytes + usual_stack_bytes);
}

bool KernelCatalog::locate(CUmodule module, const std::vector<record::DeviceVariable>& variables) {
  bool found_all = true;
  for (const record::DeviceVariable& variable : variables) {
    CUdeviceptr address = 0;
    size_t bytes = 0;
    if (driver().cuModuleGetGlobal(&address, &bytes, module, variable.name.c_str()) != CUDA_SUCCESS) {
      found_all = false;
      continue;
    }
    m_program.memory.add(
        {.range = {address, bytes},
         .kind = variable.managed ? record::MemoryKind::managed_variable : record::MemoryKind::variable,
         .device = m_device,
         .context = m_context,
         .name = demangle(variable.name)});
  }
  return found_all;
}

void KernelCatalog::locate_variables() {
  for (const auto& kernel : std::exchange(m_first_of_new_modules, {})) {
    // Only one of the lists is this module's; the others are from modules with a kernel of the same name.
    bool found_a_list = false;
    for (const auto& variables : kernel->code->variables) found_a_list |= locate(kernel->module, *variables);
    if (!found_a_list) m_unlocated.insert(kernel->module);
  }
  if (!std::exchange(m_has_unloaded_code, false)) return;
  m_program.memory.remove_if([this](const record::Allocation& allocation) {
    const bool is_variable =
        allocation.kind == record::MemoryKind::variable || allocation.kind == record::MemoryKind::managed_variable;
    if (!is_variable || allocation.context != m_context) return false;
    CUdeviceptr base = 0;
    size_t bytes = 0;
    return driver().cuMemGetAddressRange(&base, &bytes, allocation.range.address) != CUDA_SUCCESS ||
           allocation.range.end() > base + bytes;
  });
}

void KernelCatalog::code_will_be_unloaded() {
  // Which modules go is not known, so ask while all of them can still answer.
  if (m_settings.mode == config::Mode::explain && m_program.captures == 0) locate_variables();
  if (!m_first_of_new_modules.empty()) m_program.add_hazard("code was unloaded during a capture");
  m_first_of_new_modules.clear();
  m_kernels.clear();
  for (auto& [name, numbers] : m_namesakes) {
    for (Namesake& each : numbers) each.function = nullptr;
  }
  m_modules.clear();
  m_unlocated.clear();
  m_has_unloaded_code = true;
}

}  // namespace dramlens::collectors
