// What surrounds the body of every driver function: the tool's two callbacks, the lock, and errors as results.
#pragma once

#include <cuda.h>
#include <cupti.h>

#include <functional>

#include "tests/fakes/machine/context.h"

namespace fake {

struct Call {
  CUpti_driver_api_trace_cbid id;
  const char* name;
  const void* parameters;
  const void* return_address;

  CUresult operator()(const std::function<void()>& body) const;
};

template <class Parameters>
const void* address_of(const Parameters& parameters) {
  return &parameters;
}

// Once for a process; cuInit has its result.
CUresult initialize();

}  // namespace fake

// return DRIVER_CALL(cuMemFree_v2, address)([&] { ... }); with the function's versioned name and all its arguments.
#define DRIVER_CALL(name, ...)                                                                                         \
  ::fake::Call {                                                                                                       \
    CUPTI_DRIVER_TRACE_CBID_##name, #name, ::fake::address_of(name##_params{__VA_ARGS__}), __builtin_return_address(0) \
  }
// CUPTI has no struct for a function without parameters.
#define DRIVER_CALL_WITHOUT_PARAMETERS(name)                                    \
  ::fake::Call {                                                                \
    CUPTI_DRIVER_TRACE_CBID_##name, #name, nullptr, __builtin_return_address(0) \
  }
