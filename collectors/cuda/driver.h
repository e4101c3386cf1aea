// The CUDA driver, opened at run time: driver().cuMemAlloc(...).
#pragma once

#include <cuda.h>

#include <source_location>

#include "base/problem.h"
#include "collectors/cuda/shared_library.h"

#define DRAMLENS_DRIVER_FUNCTIONS(X)        \
  X(cuInit)                                 \
  X(cuDriverGetVersion)                     \
  X(cuGetErrorName)                         \
  X(cuDeviceGet)                            \
  X(cuDeviceGetCount)                       \
  X(cuDeviceGetName)                        \
  X(cuDeviceGetAttribute)                   \
  X(cuDeviceGetUuid_v2)                     \
  X(cuDeviceGetPCIBusId)                    \
  X(cuDeviceTotalMem)                       \
  X(cuDeviceCanAccessPeer)                  \
  X(cuDeviceGetP2PAttribute)                \
  X(cuDevicePrimaryCtxGetState)             \
  X(cuDevicePrimaryCtxRetain)               \
  X(cuDevicePrimaryCtxRelease)              \
  X(cuCtxGetCurrent)                        \
  X(cuCtxPushCurrent)                       \
  X(cuCtxPopCurrent)                        \
  X(cuCtxGetDevice)                         \
  X(cuCtxFromGreenCtx)                      \
  X(cuCtxGetLimit)                          \
  X(cuCtxSynchronize)                       \
  X(cuCtxResetPersistingL2Cache)            \
  X(cuCtxEnablePeerAccess)                  \
  X(cuCtxDisablePeerAccess)                 \
  X(cuMemAlloc)                             \
  X(cuMemFree)                              \
  X(cuMemGetInfo)                           \
  X(cuDeviceGetMemPool)                     \
  X(cuMemPoolGetAttribute)                  \
  X(cuMemGetAddressRange)                   \
  X(cuMemcpyHtoD)                           \
  X(cuMemcpyDtoH)                           \
  X(cuMemcpyHtoDAsync)                      \
  X(cuMemcpyDtoHAsync)                      \
  X(cuMemcpy3DAsync)                        \
  X(cuMemcpyPeerAsync)                      \
  X(cuMemsetD8Async)                        \
  X(cuMemsetD2D8Async)                      \
  X(cuMemsetD2D16Async)                     \
  X(cuMemsetD2D32Async)                     \
  X(cuMemGetAllocationPropertiesFromHandle) \
  X(cuPointerGetAttribute)                  \
  X(cuPointerGetAttributes)                 \
  X(cuStreamCreate)                         \
  X(cuStreamDestroy)                        \
  X(cuStreamQuery)                          \
  X(cuStreamSynchronize)                    \
  X(cuStreamGetCtx)                         \
  X(cuStreamIsCapturing)                    \
  X(cuStreamGetAttribute)                   \
  X(cuStreamSetAttribute)                   \
  X(cuThreadExchangeStreamCaptureMode)      \
  X(cuEventCreate)                          \
  X(cuEventDestroy)                         \
  X(cuEventRecord)                          \
  X(cuEventQuery)                           \
  X(cuEventElapsedTime)                     \
  X(cuEventSynchronize)                     \
  X(cuModuleLoadData)                       \
  X(cuModuleUnload)                         \
  X(cuModuleGetFunction)                    \
  X(cuModuleGetGlobal)                      \
  X(cuKernelGetFunction)                    \
  X(cuFuncGetModule)                        \
  X(cuFuncGetName)                          \
  X(cuFuncGetAttribute)                     \
  X(cuFuncGetParamInfo)                     \
  X(cuFuncLoad)                             \
  X(cuLaunchKernel)                         \
  X(cuLaunchKernelEx)                       \
  X(cuGraphGetNodes)                        \
  X(cuGraphGetEdges_v2)                     \
  X(cuGraphNodeGetType)                     \
  X(cuGraphChildGraphNodeGetGraph)          \
  X(cuGraphKernelNodeGetParams)             \
  X(cuGraphKernelNodeGetAttribute)          \
  X(cuGraphMemsetNodeGetParams)             \
  X(cuGraphMemcpyNodeGetParams)

namespace dramlens::collectors {

struct Driver {
  DRAMLENS_DRIVER_FUNCTIONS(DRAMLENS_DECLARE_FUNCTION)
};

// Throws the Problem "no-driver" if there is none, or it is too old.
const Driver& driver();

// The newest CUDA that it serves: 13020 for 13.2. 0 without a working driver.
int driver_version();

// Throws the Problem "cuda-error" unless `result` is success.
void check(CUresult result, std::source_location where = std::source_location::current());

}  // namespace dramlens::collectors
