// Loading code, and questions about it.
#include "tests/fakes/driver/call.h"
#include "tests/fakes/machine/address_space.h"
#include "tests/fakes/machine/code.h"
#include "tests/fakes/machine/queue.h"
#include "tests/fakes/machine/quirks.h"

using namespace fake;

namespace {

// With driver 580, the cuFunc calls refuse a CUkernel, though the launch calls accept one.
CUfunc_st& function_of(CUfunction handle) {
  if (handle == nullptr || handle->module == nullptr) throw Refusal{CUDA_ERROR_INVALID_HANDLE};
  return *function_in(handle->module->context, handle);
}

CUfunc_st& kernel_of(CUkernel handle) {
  auto* kernel = reinterpret_cast<CUfunction>(handle);
  if (kernel == nullptr || kernel->library == nullptr) throw Refusal{CUDA_ERROR_INVALID_HANDLE};
  return *kernel;
}

void find_variable(CUdeviceptr* address, size_t* bytes, CUmodule module, const char* name) {
  if (module->is_unloaded) fail("a module was used after it was unloaded");
  const auto found = module->variables.find(name);
  require(found != module->variables.end() && !has(Quirk::hidden_variables), CUDA_ERROR_NOT_FOUND);
  if (address != nullptr) *address = found->second;
  if (bytes != nullptr) *bytes = region_at(found->second).bytes;
}

// cuda.h does not forbid it during a capture.
void finish_and_unload(CUmodule module) {
  caller().is_tool ? barrier(module->context, "cuModuleUnload") : wait_for(module->context);
  unload_module(module);
}

void set_attribute(CUfunc_st& function, CUfunction_attribute attribute, int value) {
  if (attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) fail("this function attribute is not modelled");
  function.most_dynamic_shared_bytes = value;
}

}  // namespace

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return DRIVER_CALL(cuModuleLoadData, module, image)([&] { *module = load_module(current_context(), image); });
}

CUresult cuModuleUnload(CUmodule module) {
  return DRIVER_CALL(cuModuleUnload, module)([&] { finish_and_unload(module); });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return DRIVER_CALL(cuModuleGetFunction, function, module, name)([&] { *function = find_function(module, name); });
}

CUresult cuModuleGetGlobal_v2(CUdeviceptr* address, size_t* bytes, CUmodule module, const char* name) {
  return DRIVER_CALL(cuModuleGetGlobal_v2, address, bytes, module,
                     name)([&] { find_variable(address, bytes, module, name); });
}

CUresult cuLibraryLoadData(CUlibrary* library, const void* image, CUjit_option* jit_options, void** jit_values,
                           unsigned jit_count, CUlibraryOption* options, void** values, unsigned count) {
  return DRIVER_CALL(cuLibraryLoadData, library, image, jit_options, jit_values, jit_count, options, values,
                     count)([&] { *library = load_library(image); });
}

CUresult cuLibraryUnload(CUlibrary library) {
  return DRIVER_CALL(cuLibraryUnload, library)([&] {
    for (const auto& [context, module] : library->modules) {
      if (!module->is_unloaded) finish_and_unload(module);
    }
  });
}

CUresult cuLibraryGetKernel(CUkernel* kernel, CUlibrary library, const char* name) {
  return DRIVER_CALL(cuLibraryGetKernel, kernel, library,
                     name)([&] { *kernel = reinterpret_cast<CUkernel>(find_kernel(library, name)); });
}

CUresult cuLibraryGetGlobal(CUdeviceptr* address, size_t* bytes, CUlibrary library, const char* name) {
  return DRIVER_CALL(cuLibraryGetGlobal, address, bytes, library,
                     name)([&] { find_variable(address, bytes, module_in(current_context(), library), name); });
}

CUresult cuKernelGetFunction(CUfunction* function, CUkernel kernel) {
  return DRIVER_CALL(cuKernelGetFunction, function,
                     kernel)([&] { *function = function_in(current_context(), &kernel_of(kernel)); });
}

CUresult cuKernelSetAttribute(CUfunction_attribute attribute, int value, CUkernel kernel, CUdevice device) {
  return DRIVER_CALL(cuKernelSetAttribute, attribute, value, kernel, device)([&] {
    set_attribute(kernel_of(kernel), attribute, value);
    function_in(current_context(), &kernel_of(kernel));  // passes it on to the function
  });
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  return DRIVER_CALL(cuFuncSetAttribute, function, attribute,
                     value)([&] { set_attribute(function_of(function), attribute, value); });
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction handle) {
  return DRIVER_CALL(cuFuncGetAttribute, value, attribute, handle)([&] {
    const CUfunc_st& function = function_of(handle);
    *value = 0;
    if (attribute == CU_FUNC_ATTRIBUTE_NUM_REGS) *value = registers_of_any_kernel;
    if (attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) *value = function.most_dynamic_shared_bytes;
  });
}

CUresult cuFuncLoad(CUfunction function) {
  return DRIVER_CALL(cuFuncLoad, function)([&] { function_of(function); });
}

CUresult cuFuncGetName(const char** name, CUfunction function) {
  return DRIVER_CALL(cuFuncGetName, name, function)([&] { *name = function_of(function).name.c_str(); });
}

CUresult cuFuncGetModule(CUmodule* module, CUfunction function) {
  return DRIVER_CALL(cuFuncGetModule, module, function)([&] { *module = function_of(function).module; });
}

CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t* offset, size_t* bytes) {
  return DRIVER_CALL(cuFuncGetParamInfo, function, index, offset, bytes)([&] {
    const std::vector<Twin::Parameter>& parameters = function_of(function).twin->parameters;
    require(index < parameters.size());
    *offset = parameters[index].offset;
    if (bytes != nullptr) *bytes = parameters[index].bytes;
  });
}
