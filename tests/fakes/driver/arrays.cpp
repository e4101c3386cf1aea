// CUDA arrays, and the surfaces and textures that view them. Copies reach an array, but no twin does.
#include "tests/fakes/driver/call.h"
#include "tests/fakes/machine/capture.h"
#include "tests/fakes/machine/queue.h"
#include "tests/fakes/machine/transfers.h"

using namespace fake;

namespace {

std::set<uint64_t>& views() {
  static auto& existing = *new std::set<uint64_t>();
  return existing;
}

uint64_t create_view() {
  static uint64_t last = 0;
  current_context();
  return *views().insert(++last).first;
}

}  // namespace

CUresult cuArray3DCreate_v2(CUarray* array, const CUDA_ARRAY3D_DESCRIPTOR* shape) {
  return DRIVER_CALL(cuArray3DCreate_v2, array, shape)([&] {
    static auto& all = *new std::deque<CUarray_st>();
    if (shape->Format != CU_AD_FORMAT_UNSIGNED_INT32 || shape->Depth > 1) fail("this kind of array is not modelled");
    check_unsafe_call("cuArray3DCreate");
    const size_t row_bytes = shape->Width * shape->NumChannels * sizeof(uint32_t);
    const size_t rows = std::max<size_t>(shape->Height, 1);
    *array =
        &all.emplace_back(CUarray_st{std::make_unique<Storage>(current_context()->gpu, row_bytes * rows), row_bytes});
  });
}

CUresult cuArrayDestroy(CUarray array) {
  return DRIVER_CALL(cuArrayDestroy, array)([&] {
    barrier(current_context(), "cuArrayDestroy");
    array->storage.reset();
  });
}

CUresult cuSurfObjectCreate(CUsurfObject* surface, const CUDA_RESOURCE_DESC* resource) {
  return DRIVER_CALL(cuSurfObjectCreate, surface, resource)([&] {
    require(resource->resType == CU_RESOURCE_TYPE_ARRAY);
    *surface = create_view();
  });
}

CUresult cuSurfObjectDestroy(CUsurfObject surface) {
  return DRIVER_CALL(cuSurfObjectDestroy, surface)([&] { require(views().erase(surface) == 1); });
}

CUresult cuTexObjectCreate(CUtexObject* texture, const CUDA_RESOURCE_DESC* resource, const CUDA_TEXTURE_DESC* sampling,
                           const CUDA_RESOURCE_VIEW_DESC* view) {
  return DRIVER_CALL(cuTexObjectCreate, texture, resource, sampling, view)([&] { *texture = create_view(); });
}

CUresult cuTexObjectDestroy(CUtexObject texture) {
  return DRIVER_CALL(cuTexObjectDestroy, texture)([&] { require(views().erase(texture) == 1); });
}
