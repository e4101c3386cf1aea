// NVIDIA's Compute Sanitizer API, opened at run time. It cannot share a process with CUPTI.
#pragma once

#include <cuda.h>
#include <cupti_callbacks.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/address_range.h"

namespace dramlens::collectors {

// The Sanitizer's callbacks. None may throw.
class SanitizerListener {
 public:
  virtual ~SanitizerListener() = default;

  // Driver calls have CUPTI's parameter structs, and come in CUPTI's form, so that one set of hooks serves both.
  virtual void on_driver_call(uint32_t id, const CUpti_CallbackData& data) = 0;
  // The driver may hold its locks during these.
  virtual void on_module_loaded(CUmodule module, std::string_view cubin) = 0;
  virtual void on_module_unloading(CUmodule module) = 0;
  virtual void on_context_destroying(CUcontext context) = 0;
};

// The names of the driver's calls by id, as far as this build's headers have them. Some are empty.
std::vector<std::string> sanitizer_call_names();

// Once for a process. `listener` must never be destroyed. Throws the Problem "no-sanitizer", and others.
void subscribe_to_sanitizer(SanitizerListener& listener, const std::vector<uint32_t>& unwanted_calls);

// Of the library that would be used, or the Problem "no-sanitizer". Nothing is loaded.
std::string find_sanitizer();

// A launch to be patched. The later fields are filled in by order_patch, and inside the driver's call.
struct PatchOrder {
  CUcontext context = nullptr;
  CUmodule module = nullptr;
  std::string kernel_name;
  CUdeviceptr log = 0;

  bool is_logged = false;
  AddressRange kernel_code;
  std::string failure;
};

// Patches the module for this thread's next launch. Null takes the order back. The order's context must be idle.
void order_patch(PatchOrder* order);
// Its context must be idle. Does nothing for a module that has been unloaded.
void unpatch_module(CUmodule module);
// Nothing once the module has been unpatched or unloaded.
std::optional<AddressRange> code_of_function(CUmodule patched_module, const std::string& name);

}  // namespace dramlens::collectors
