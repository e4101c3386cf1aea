// Copies and memsets.
#include <cstdio>
#include <vector>

#include "tests/inject/programs/support/launch.h"

using namespace programs;

namespace {

constexpr size_t row_words = 256;
constexpr size_t row_bytes = row_words * sizeof(unsigned);

}  // namespace

// 256 KiB go from the host to the device, across it, and back.
CASE(copies) {
  const PrimaryContext context;
  const std::vector<unsigned> sevens(usual_words, 7);
  const HostWords result;
  DeviceMemory first;
  DeviceMemory second;
  check(cuMemAlloc(first.out(), usual_bytes));
  check(cuMemAlloc(second.out(), usual_bytes));
  for (uint64_t i = 0; i < launches(); ++i) {
    check(cuMemcpyHtoD(first, sevens.data(), usual_bytes));
    check(cuMemcpyDtoD(second, first, usual_bytes));
    check(cuMemcpyDtoH(result, second, usual_bytes));
  }
  std::printf("last word: %u\n", reinterpret_cast<const unsigned*>(result.address())[usual_words - 1]);
}

// Four memsets of 256 KiB each, in four ways: Words makes the first.
CASE(memsets) {
  const PrimaryContext context;
  const Stream stream(CU_STREAM_DEFAULT);
  const Words data;
  check(cuMemsetD8(data, 1, usual_bytes));
  check(cuMemsetD16(data, 2, usual_bytes / 2));
  check(cuMemsetD2D32Async(data, row_bytes, 3, row_words, usual_words / row_words, stream));
  print_words("data", data);
}

CASE(array_round_trip) {
  constexpr size_t rows = usual_words / row_words;
  const PrimaryContext context;
  const Array array(row_words, rows);
  const std::vector<unsigned> sevens(usual_words, 7);
  DeviceMemory data;
  check(cuMemAlloc(data.out(), usual_bytes));
  const CUDA_MEMCPY2D up{.srcMemoryType = CU_MEMORYTYPE_HOST,
                         .srcHost = sevens.data(),
                         .srcPitch = row_bytes,
                         .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                         .dstArray = array,
                         .WidthInBytes = row_bytes,
                         .Height = rows};
  check(cuMemcpy2D(&up));
  const CUDA_MEMCPY3D across{.srcMemoryType = CU_MEMORYTYPE_ARRAY,
                             .srcArray = array,
                             .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                             .dstDevice = data,
                             .dstPitch = row_bytes,
                             .dstHeight = rows,
                             .WidthInBytes = row_bytes,
                             .Height = rows,
                             .Depth = 1};
  check(cuMemcpy3DAsync(&across, nullptr));
  print_words("data", data);
}

// Two halves of 256 KiB in one call.
CASE(batched_copy) {
  const PrimaryContext context;
  const Words from(7);
  const Words to;
  const Stream stream;
  std::array<CUdeviceptr, 2> targets{to, to + usual_bytes / 2};
  std::array<CUdeviceptr, 2> sources{from, from + usual_bytes / 2};
  std::array<size_t, 2> sizes{usual_bytes / 2, usual_bytes / 2};
  CUmemcpyAttributes order{CU_MEMCPY_SRC_ACCESS_ORDER_STREAM};
  size_t first = 0;
  check(cuMemcpyBatchAsync(targets.data(), sources.data(), sizes.data(), sizes.size(), &order, &first, 1, stream));
  print_words("data", to);
}

// The kernel's replay is waiting while the host overwrites its memory.
CASE(copy_after_kernel) {
  const Gpu gpu;
  const Words data;
  const std::vector<unsigned> sevens(usual_words, 7);
  gpu.bump(data);
  check(cuMemcpyHtoDAsync(data, sevens.data(), usual_bytes, nullptr));
  check(cuCtxSetLimit(CU_LIMIT_PERSISTING_L2_CACHE_SIZE, 0));
  print_words("data", data);
}
