// The parameters of calls that the CUPTI in use may know though these headers do not, as CUDA 13.2 lays them out.
#pragma once

#include "collectors/cupti/cupti.h"

#if CUDA_VERSION < 13020
// NOLINTBEGIN(readability-identifier-naming)
struct cuLaunchHostFunc_v2_params {
  CUstream hStream;
};

struct cuMemcpyWithAttributesAsync_params {
  CUdeviceptr dst;
  CUdeviceptr src;
  size_t size;
  void* attr;
  CUstream hStream;
};

struct cuMemcpy3DWithAttributesAsync_params {
  void* op;
  unsigned long long flags;
  CUstream hStream;
};
// NOLINTEND(readability-identifier-naming)
#endif
