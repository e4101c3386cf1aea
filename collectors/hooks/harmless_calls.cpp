#include "collectors/hooks/harmless_calls.h"

#include <set>

#include "base/text.h"

namespace dramlens::collectors {
namespace {

constexpr std::string_view harmless_names =
    // Questions about the driver, devices and links.
    "cuCheckpointProcessGetRestoreThreadId cuCheckpointProcessGetState cuCoredumpGetAttribute "
    "cuCoredumpGetAttributeGlobal cuCoredumpSetAttribute cuCoredumpSetAttributeGlobal cuDevResourceGenerateDesc "
    "cuDevSmResourceSplitByCount cuDeviceCanAccessPeer cuDeviceComputeCapability cuDeviceGetAttribute "
    "cuDeviceGetByPCIBusId cuDeviceGetDefaultMemPool cuDeviceGetDevResource cuDeviceGetExecAffinitySupport "
    "cuDeviceGetGraphMemAttribute cuDeviceGetHostAtomicCapabilities cuDeviceGetLuid cuDeviceGetMemPool "
    "cuDeviceGetName cuDeviceGetNvSciSyncAttributes cuDeviceGetP2PAtomicCapabilities cuDeviceGetP2PAttribute "
    "cuDeviceGetPCIBusId cuDeviceGetProperties cuDeviceGetTexture1DLinearMaxWidth cuDeviceGetUuid cuDeviceGetUuid_v2 "
    "cuDevicePrimaryCtxGetState cuDevicePrimaryCtxSetFlags cuDevicePrimaryCtxSetFlags_v2 "
    "cuDeviceRegisterAsyncNotification cuDeviceTotalMem cuDeviceTotalMem_v2 cuDeviceUnregisterAsyncNotification "
    "cuDriverGetGpuCodeIsaVersion cuDriverGetVersion cuGetErrorName cuGetErrorString "
    "cuInit cuLogsCurrent cuLogsDumpToFile cuLogsDumpToMemory cuLogsRegisterCallback "
    "cuLogsUnregisterCallback cuOccupancyAvailableDynamicSMemPerBlock cuOccupancyMaxActiveBlocksPerMultiprocessor "
    "cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags cuOccupancyMaxActiveClusters "
    "cuOccupancyMaxPotentialBlockSize cuOccupancyMaxPotentialBlockSizeWithFlags cuOccupancyMaxPotentialClusterSize "
    "cuProfilerInitialize "
    // From CUDA 13.1 and 13.2: more questions, and callbacks for core dumps.
    "cuCoredumpDeregisterCompleteCallback cuCoredumpDeregisterStartCallback cuCoredumpRegisterCompleteCallback "
    "cuCoredumpRegisterStartCallback cuDevSmResourceSplit cuFuncGetDeviceCodeInfo cuFuncGetParamCount "
    "cuGraphExecGetId cuGraphGetId cuGraphNodeGetContainingGraph cuGraphNodeGetLocalId cuGraphNodeGetParams "
    "cuGraphNodeGetToolsId cuKernelGetDeviceCodeInfo cuKernelGetParamCount cuStreamGetDevResource "
    // The door to NVIDIA's private interfaces. Every runtime uses it, and CUPTI shows nothing of what lies behind.
    "cuGetExportTable "
    // Contexts: which is current, and settings that change only speed. A GPU with green contexts is only timed.
    "cuCtxDisablePeerAccess cuCtxFromGreenCtx cuCtxGetApiVersion cuCtxGetCacheConfig cuCtxGetCurrent "
    "cuCtxGetDevResource cuCtxGetDevice cuCtxGetDevice_v2 cuCtxGetExecAffinity cuCtxGetFlags cuCtxGetId cuCtxGetLimit "
    "cuCtxGetSharedMemConfig cuCtxGetStreamPriorityRange cuCtxPopCurrent cuCtxPopCurrent_v2 cuCtxPushCurrent "
    "cuCtxPushCurrent_v2 cuCtxRecordEvent cuCtxSetCacheConfig cuCtxSetCurrent cuCtxSetFlags cuCtxSetSharedMemConfig "
    "cuGreenCtxGetDevResource cuGreenCtxGetId cuGreenCtxRecordEvent cuGreenCtxStreamCreate cuGreenCtxWaitEvent "
    "cuThreadExchangeStreamCaptureMode "
    // Streams, events and semaphores. Recording an event neither writes nor waits.
    "cuDestroyExternalSemaphore cuEventCreate cuEventDestroy cuEventDestroy_v2 cuEventElapsedTime "
    "cuEventElapsedTime_v2 cuEventQuery cuEventRecord cuEventRecordWithFlags cuImportExternalSemaphore "
    "cuIpcGetEventHandle cuIpcOpenEventHandle cuStreamCopyAttributes cuStreamCreate cuStreamCreateWithPriority "
    "cuStreamGetAttribute cuStreamGetCaptureInfo cuStreamGetCaptureInfo_v2 cuStreamGetCaptureInfo_v3 cuStreamGetCtx "
    "cuStreamGetCtx_v2 cuStreamGetDevice cuStreamGetFlags cuStreamGetGreenCtx cuStreamGetId cuStreamGetPriority "
    "cuStreamIsCapturing cuStreamQuery cuStreamSetFlags cuStreamUpdateCaptureDependencies "
    "cuStreamUpdateCaptureDependencies_v2 "
    // Code. CUPTI shows each cubin as it is loaded.
    "cuBinaryFree cuCompilePtx cuFuncGetAttribute cuFuncGetModule cuFuncGetName cuFuncGetParamInfo cuFuncIsLoaded "
    "cuFuncLoad cuFuncSetCacheConfig cuFuncSetSharedMemConfig cuKernelGetAttribute cuKernelGetFunction "
    "cuKernelGetLibrary cuKernelGetName cuKernelGetParamInfo cuKernelSetCacheConfig cuLibraryEnumerateKernels "
    "cuLibraryGetKernel cuLibraryGetKernelCount cuLibraryGetModule cuLibraryGetUnifiedFunction cuLibraryLoadData "
    "cuLibraryLoadFromFile cuLinkAddData cuLinkAddData_v2 cuLinkAddFile cuLinkAddFile_v2 cuLinkComplete cuLinkCreate "
    "cuLinkCreate_v2 cuLinkDestroy cuModuleEnumerateFunctions cuModuleGetFunction cuModuleGetFunctionCount "
    "cuModuleGetLoadingMode cuModuleGetSurfRef cuModuleGetTexRef cuModuleLoad cuModuleLoadData cuModuleLoadDataEx "
    "cuModuleLoadFatBinary cuTensorMapEncodeIm2col cuTensorMapEncodeIm2colWide cuTensorMapEncodeTiled "
    "cuTensorMapReplaceAddress "
    // Host memory. The counters show whether a kernel touches it.
    "cuMemAllocHost cuMemAllocHost_v2 cuMemFreeHost cuMemHostAlloc cuMemHostAlloc_v2 cuMemHostGetDevicePointer "
    "cuMemHostGetDevicePointer_v2 cuMemHostGetFlags cuMemHostRegister cuMemHostRegister_v2 cuMemHostUnregister "
    // Pools, address ranges and advice, which leave the bytes of live allocations alone.
    "cuDestroyExternalMemory cuDeviceGraphMemTrim cuDeviceSetGraphMemAttribute cuDeviceSetMemPool "
    "cuExternalMemoryGetMappedBuffer cuExternalMemoryGetMappedMipmappedArray cuMemAddressFree cuMemAddressReserve "
    "cuMemAdvise cuMemAdvise_v2 cuMemGetAccess cuMemGetAddressRange cuMemGetAddressRange_v2 "
    "cuMemGetAllocationGranularity cuMemGetAllocationPropertiesFromHandle cuMemGetDefaultMemPool cuMemGetInfo "
    "cuMemGetMemPool cuMemPoolCreate cuMemPoolDestroy cuMemPoolExportToShareableHandle cuMemPoolGetAccess "
    "cuMemPoolGetAttribute cuMemPoolImportFromShareableHandle cuMemPoolSetAttribute cuMemPoolTrimTo "
    "cuMemRangeGetAttribute cuMemRangeGetAttributes cuMemRelease cuMemRetainAllocationHandle cuMemSetMemPool "
    "cuMulticastGetGranularity cuMulticastUnbind cuPointerGetAttribute cuPointerGetAttributes "
    // Arrays and textures. Once there is a texture, no replay waits past its own launch.
    "cuArray3DGetDescriptor cuArray3DGetDescriptor_v2 cuArrayDestroy cuArrayGetDescriptor cuArrayGetDescriptor_v2 "
    "cuArrayGetMemoryRequirements cuArrayGetPlane cuArrayGetSparseProperties cuMipmappedArrayDestroy "
    "cuMipmappedArrayGetLevel cuMipmappedArrayGetMemoryRequirements cuMipmappedArrayGetSparseProperties "
    "cuSurfObjectGetResourceDesc cuSurfRefCreate cuSurfRefDestroy cuSurfRefGetArray cuSurfRefGetFormat "
    "cuSurfRefSetFormat cuTexObjectDestroy cuTexObjectGetResourceDesc cuTexObjectGetResourceViewDesc "
    "cuTexObjectGetTextureDesc cuTexRefCreate cuTexRefDestroy cuTexRefGetAddress cuTexRefGetAddressMode "
    "cuTexRefGetAddress_v2 cuTexRefGetArray cuTexRefGetBorderColor cuTexRefGetFilterMode cuTexRefGetFlags "
    "cuTexRefGetFormat cuTexRefGetMaxAnisotropy cuTexRefGetMipmapFilterMode cuTexRefGetMipmapLevelBias "
    "cuTexRefGetMipmapLevelClamp cuTexRefGetMipmappedArray cuTexRefSetAddressMode cuTexRefSetBorderColor "
    "cuTexRefSetFilterMode cuTexRefSetFlags cuTexRefSetFormat cuTexRefSetMaxAnisotropy cuTexRefSetMipmapFilterMode "
    "cuTexRefSetMipmapLevelBias cuTexRefSetMipmapLevelClamp "
    // Graphs, which are read when they are instantiated. One with the nodes that cuGraphExec* changes here is never
    // replayed.
    "cuGraphAddBatchMemOpNode cuGraphAddChildGraphNode cuGraphAddDependencies cuGraphAddDependencies_v2 "
    "cuGraphAddEmptyNode cuGraphAddEventRecordNode cuGraphAddEventWaitNode cuGraphAddExternalSemaphoresSignalNode "
    "cuGraphAddExternalSemaphoresWaitNode cuGraphAddHostNode cuGraphAddKernelNode cuGraphAddKernelNode_v2 "
    "cuGraphAddMemFreeNode cuGraphAddMemcpyNode cuGraphAddMemsetNode cuGraphBatchMemOpNodeGetParams "
    "cuGraphBatchMemOpNodeSetParams cuGraphChildGraphNodeGetGraph cuGraphClone cuGraphConditionalHandleCreate "
    "cuGraphCreate cuGraphDebugDotPrint cuGraphDestroy cuGraphDestroyNode cuGraphEventRecordNodeGetEvent "
    "cuGraphEventRecordNodeSetEvent cuGraphEventWaitNodeGetEvent cuGraphEventWaitNodeSetEvent "
    "cuGraphExecBatchMemOpNodeSetParams cuGraphExecEventRecordNodeSetEvent cuGraphExecEventWaitNodeSetEvent "
    "cuGraphExecExternalSemaphoresSignalNodeSetParams cuGraphExecExternalSemaphoresWaitNodeSetParams "
    "cuGraphExecGetFlags cuGraphExecHostNodeSetParams cuGraphExternalSemaphoresSignalNodeGetParams "
    "cuGraphExternalSemaphoresSignalNodeSetParams cuGraphExternalSemaphoresWaitNodeGetParams "
    "cuGraphExternalSemaphoresWaitNodeSetParams cuGraphGetEdges cuGraphGetEdges_v2 cuGraphGetNodes "
    "cuGraphGetRootNodes cuGraphHostNodeGetParams cuGraphHostNodeSetParams cuGraphKernelNodeCopyAttributes "
    "cuGraphKernelNodeGetAttribute cuGraphKernelNodeGetParams cuGraphKernelNodeGetParams_v2 "
    "cuGraphKernelNodeSetAttribute cuGraphKernelNodeSetParams cuGraphKernelNodeSetParams_v2 "
    "cuGraphMemAllocNodeGetParams cuGraphMemFreeNodeGetParams cuGraphMemcpyNodeGetParams cuGraphMemcpyNodeSetParams "
    "cuGraphMemsetNodeGetParams cuGraphMemsetNodeSetParams cuGraphNodeFindInClone cuGraphNodeGetDependencies "
    "cuGraphNodeGetDependencies_v2 cuGraphNodeGetDependentNodes cuGraphNodeGetDependentNodes_v2 cuGraphNodeGetEnabled "
    "cuGraphNodeGetType cuGraphNodeSetParams cuGraphReleaseUserObject cuGraphRemoveDependencies "
    "cuGraphRemoveDependencies_v2 cuGraphRetainUserObject cuUserObjectCreate cuUserObjectRelease cuUserObjectRetain ";

}  // namespace

bool is_harmless_call(std::string_view name) {
  static const std::set<std::string_view> names = [] {
    const std::vector<std::string_view> words = words_of(harmless_names);
    return std::set(words.begin(), words.end());
  }();
  return names.contains(name);
}

}  // namespace dramlens::collectors
