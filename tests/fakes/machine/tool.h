// What the driver knows of a tool: its library, and the callbacks that it has asked CUPTI for.
#pragma once

#include <cuda.h>
#include <cupti_callbacks.h>

namespace fake {

// Loads the library that CUDA_INJECTION64_PATH names, if any, and calls its InitializeInjection.
void inject_tool();

// A tool that was not injected is known by its callback, for as long as it subscribes.
void note_subscribing_tool(CUpti_CallbackFunc callback);
void forget_subscribing_tool();

// The driver call that this thread is in.
struct Caller {
  bool is_tool = false;
  uint32_t correlation = 0;
};
Caller& caller();
bool is_code_of_tool(const void* address);

// The rest need the machine's lock.
struct Subscriber {
  CUpti_CallbackFunc function = nullptr;
  void* user_data = nullptr;
};
Subscriber& subscriber();
void enable_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id, bool is_enabled);
void disable_all_callbacks();
// Returns whether anyone was listening. The lock is given up meanwhile.
bool announce(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data);
void announce_resource(CUpti_CallbackId id, CUcontext context, void* descriptor);

}  // namespace fake
