// Every driver function that dramlens looks up must exist. driver.cpp overrides those that doctor calls.
#include "collectors/cuda/driver.h"

#define DRAMLENS_UNSUPPORTED(name)                                                            \
  extern "C" [[gnu::weak]] CUresult unsupported_##name() __asm__(DRAMLENS_SYMBOL_NAME(name)); \
  CUresult unsupported_##name() {                                                             \
    return CUDA_ERROR_NOT_SUPPORTED;                                                          \
  }

DRAMLENS_DRIVER_FUNCTIONS(DRAMLENS_UNSUPPORTED)
