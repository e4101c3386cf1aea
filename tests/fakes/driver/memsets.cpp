// The calls that set memory. As cuda.h says, none of them waits for the GPU.
#include "tests/fakes/driver/call.h"
#include "tests/fakes/machine/capture.h"

using namespace fake;

namespace {

template <class Element>
void set(CUdeviceptr to, size_t pitch, Element value, size_t width, size_t height, CUstream stream) {
  submit(resolve(stream), CU_GRAPH_NODE_TYPE_MEMSET, Memset{to, pitch, value, sizeof(Element), width, height});
}

}  // namespace

CUresult cuMemsetD8_v2(CUdeviceptr to, unsigned char value, size_t count) {
  return DRIVER_CALL(cuMemsetD8_v2, to, value, count)([&] { set(to, 0, value, count, 1, CU_STREAM_LEGACY); });
}

CUresult cuMemsetD16_v2(CUdeviceptr to, unsigned short value, size_t count) {
  return DRIVER_CALL(cuMemsetD16_v2, to, value, count)([&] { set(to, 0, value, count, 1, CU_STREAM_LEGACY); });
}

CUresult cuMemsetD32_v2(CUdeviceptr to, unsigned value, size_t count) {
  return DRIVER_CALL(cuMemsetD32_v2, to, value, count)([&] { set(to, 0, value, count, 1, CU_STREAM_LEGACY); });
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t count, CUstream stream) {
  return DRIVER_CALL(cuMemsetD8Async, to, value, count, stream)([&] { set(to, 0, value, count, 1, stream); });
}

CUresult cuMemsetD32Async(CUdeviceptr to, unsigned value, size_t count, CUstream stream) {
  return DRIVER_CALL(cuMemsetD32Async, to, value, count, stream)([&] { set(to, 0, value, count, 1, stream); });
}

CUresult cuMemsetD2D8Async(CUdeviceptr to, size_t pitch, unsigned char value, size_t width, size_t height,
                           CUstream stream) {
  return DRIVER_CALL(cuMemsetD2D8Async, to, pitch, value, width, height,
                     stream)([&] { set(to, pitch, value, width, height, stream); });
}

CUresult cuMemsetD2D16Async(CUdeviceptr to, size_t pitch, unsigned short value, size_t width, size_t height,
                            CUstream stream) {
  return DRIVER_CALL(cuMemsetD2D16Async, to, pitch, value, width, height,
                     stream)([&] { set(to, pitch, value, width, height, stream); });
}

CUresult cuMemsetD2D32Async(CUdeviceptr to, size_t pitch, unsigned value, size_t width, size_t height,
                            CUstream stream) {
  return DRIVER_CALL(cuMemsetD2D32Async, to, pitch, value, width, height,
                     stream)([&] { set(to, pitch, value, width, height, stream); });
}
