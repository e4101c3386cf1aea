// Contexts: primary, created and green.
#include <cudaProfiler.h>

#include "tests/fakes/driver/call.h"
#include "tests/fakes/machine/queue.h"

using namespace fake;

namespace {

struct Primary {
  CUcontext context = nullptr;
  unsigned users = 0;
};

Primary& primary_of(CUdevice device) {
  static auto& all = *new std::map<int, Primary>();
  return all[gpu_at(device).ordinal];
}

CUcontext retain_primary(CUdevice device) {
  Primary& primary = primary_of(device);
  if (primary.context == nullptr) primary.context = create_context(gpu_at(device));
  primary.context->is_destroyed = false;
  ++primary.users;
  return primary.context;
}

void finish_and_destroy(CUcontext context) {
  if (context == nullptr || context->is_destroyed) return;
  wait_for(context);
  destroy_context(context);
}

void release_primary(CUdevice device) {
  Primary& primary = primary_of(device);
  require(primary.users != 0, CUDA_ERROR_INVALID_CONTEXT);
  if (--primary.users == 0) finish_and_destroy(primary.context);
}

}  // namespace

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return DRIVER_CALL(cuDevicePrimaryCtxRetain, context, device)([&] { *context = retain_primary(device); });
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* is_active) {
  return DRIVER_CALL(cuDevicePrimaryCtxGetState, device, flags, is_active)([&] {
    CUcontext context = primary_of(device).context;
    *flags = 0;
    *is_active = context != nullptr && !context->is_destroyed ? 1 : 0;
  });
}

CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device) {
  return DRIVER_CALL(cuDevicePrimaryCtxRelease_v2, device)([&] { release_primary(device); });
}

// cuda.h: a reset does not release the context.
CUresult cuDevicePrimaryCtxReset_v2(CUdevice device) {
  return DRIVER_CALL(cuDevicePrimaryCtxReset_v2, device)([&] { finish_and_destroy(primary_of(device).context); });
}

CUresult cuCtxCreate_v4(CUcontext* context, CUctxCreateParams* options, unsigned flags, CUdevice device) {
  return DRIVER_CALL(cuCtxCreate_v4, context, options, flags, device)([&] {
    *context = create_context(gpu_at(device));
    push_context(*context);
  });
}

CUresult cuCtxDestroy_v2(CUcontext context) {
  return DRIVER_CALL(cuCtxDestroy_v2, context)([&] {
    require(context != nullptr && !context->is_destroyed, CUDA_ERROR_INVALID_CONTEXT);
    finish_and_destroy(context);
    if (top_context() == context) pop_context();
  });
}

CUresult cuCtxPushCurrent_v2(CUcontext context) {
  return DRIVER_CALL(cuCtxPushCurrent_v2, context)([&] { push_context(context); });
}

CUresult cuCtxPopCurrent_v2(CUcontext* context) {
  return DRIVER_CALL(cuCtxPopCurrent_v2, context)([&] {
    CUcontext popped = pop_context();
    if (context != nullptr) *context = popped;
  });
}

CUresult cuCtxSetCurrent(CUcontext context) {
  return DRIVER_CALL(cuCtxSetCurrent, context)([&] {
    if (top_context() != nullptr) pop_context();
    if (context != nullptr) push_context(context);
  });
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  return DRIVER_CALL(cuCtxGetCurrent, context)([&] { *context = top_context(); });
}

CUresult cuCtxGetDevice(CUdevice* device) {
  return DRIVER_CALL(cuCtxGetDevice, device)([&] {
    require(top_context() != nullptr, CUDA_ERROR_INVALID_CONTEXT);
    *device = top_context()->gpu->ordinal;
  });
}

CUresult cuCtxSynchronize() {
  return DRIVER_CALL_WITHOUT_PARAMETERS(cuCtxSynchronize)([] {
    barrier(current_context(), "cuCtxSynchronize");
    current_context();  // refuses if the work has faulted
  });
}

CUresult cuCtxSetLimit(CUlimit limit, size_t value) {
  return DRIVER_CALL(cuCtxSetLimit, limit, value)([&] { current_context()->limits[limit] = value; });
}

CUresult cuCtxGetLimit(size_t* value, CUlimit limit) {
  return DRIVER_CALL(cuCtxGetLimit, value, limit)([&] { *value = current_context()->limits[limit]; });
}

CUresult cuCtxResetPersistingL2Cache() {
  return DRIVER_CALL_WITHOUT_PARAMETERS(cuCtxResetPersistingL2Cache)(
      [] { current_context()->gpu->l2.demote_persisting_lines(); });
}

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags) {
  return DRIVER_CALL(cuCtxEnablePeerAccess, peer, flags)([&] {
    require(are_peers(*current_context()->gpu, *peer->gpu), CUDA_ERROR_PEER_ACCESS_UNSUPPORTED);
    require(current_context()->peers.insert(peer).second, CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED);
  });
}

CUresult cuCtxDisablePeerAccess(CUcontext peer) {
  return DRIVER_CALL(cuCtxDisablePeerAccess, peer)(
      [&] { require(current_context()->peers.erase(peer) == 1, CUDA_ERROR_PEER_ACCESS_NOT_ENABLED); });
}

CUresult cuDeviceGetDevResource(CUdevice device, CUdevResource* resource, CUdevResourceType type) {
  return DRIVER_CALL(cuDeviceGetDevResource, device, resource, type)([&] {
    *resource = {.type = type};
    resource->sm.smCount = gpu_at(device).model.sm_count;
  });
}

// SMs are not divided, so a description need say nothing.
CUresult cuDevResourceGenerateDesc(CUdevResourceDesc* description, CUdevResource* resources, unsigned count) {
  return DRIVER_CALL(cuDevResourceGenerateDesc, description, resources,
                     count)([&] { *description = reinterpret_cast<CUdevResourceDesc>(resources); });
}

// cuda.h: a green context retains the primary one, and shares its memory.
CUresult cuGreenCtxCreate(CUgreenCtx* green, CUdevResourceDesc description, CUdevice device, unsigned flags) {
  return DRIVER_CALL(cuGreenCtxCreate, green, description, device, flags)([&] {
    CUcontext context = create_context(gpu_at(device));
    context->primary_of_green = retain_primary(device);
    *green = reinterpret_cast<CUgreenCtx>(context);
  });
}

CUresult cuCtxFromGreenCtx(CUcontext* context, CUgreenCtx green) {
  return DRIVER_CALL(cuCtxFromGreenCtx, context, green)([&] { *context = reinterpret_cast<CUcontext>(green); });
}

CUresult cuGreenCtxDestroy(CUgreenCtx green) {
  return DRIVER_CALL(cuGreenCtxDestroy, green)([&] {
    auto* context = reinterpret_cast<CUcontext>(green);
    finish_and_destroy(context);
    release_primary(context->gpu->ordinal);
  });
}

// These two are only for a tool to see.
CUresult cuProfilerStart() {
  return DRIVER_CALL_WITHOUT_PARAMETERS(cuProfilerStart)([] { current_context(); });
}

CUresult cuProfilerStop() {
  return DRIVER_CALL_WITHOUT_PARAMETERS(cuProfilerStop)([] { current_context(); });
}
