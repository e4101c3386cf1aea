#include "tests/fakes/machine/transfers.h"

#include <cstring>

#include "tests/fakes/machine/address_space.h"
#include "tests/fakes/machine/context.h"
#include "tests/fakes/machine/sms.h"

namespace fake {
namespace {

// The source or the target of a copy, as CUDA_MEMCPY3D describes it.
struct Side {
  CUmemorytype type;
  const void* host;
  CUdeviceptr device;
  CUarray array;
  size_t x;
  size_t y;
  size_t z;
  size_t pitch;
  size_t height;
};

struct Row {
  std::byte* data;
  Gpu* gpu = nullptr;
  CUdeviceptr address = 0;  // if the context's SMs can reach it
};

Row row_of(CUcontext context, const Side& side, size_t y, size_t z, size_t bytes) {
  const size_t pitch = side.type == CU_MEMORYTYPE_ARRAY ? side.array->row_bytes : side.pitch;
  const size_t offset = ((side.z + z) * side.height + side.y + y) * pitch + side.x;
  if (side.type == CU_MEMORYTYPE_ARRAY) {
    const Storage* storage = side.array->storage.get();
    if (storage == nullptr || offset + bytes > storage->bytes()) throw IllegalAddress{offset};
    return {storage->data() + offset, storage->gpu()};
  }
  const CUdeviceptr address =
      (side.type == CU_MEMORYTYPE_HOST ? reinterpret_cast<CUdeviceptr>(side.host) : side.device) + offset;
  if (const Region* region = find_region(address, bytes)) {
    const bool is_local = region->storage->gpu() == context->gpu && can_access(context, *region, true);
    return {region->data_at(address), region->storage->gpu(), is_local ? address : 0};
  }
  if (side.type == CU_MEMORYTYPE_DEVICE || is_device_address(address)) throw IllegalAddress{address};
  return {reinterpret_cast<std::byte*>(address)};
}

// On an H100, a copy within the device ran on the SMs, like a kernel. The copy engine moved the others, and wrote
// through to DRAM at once.
void count_copy(CUcontext context, const Row& to, const Row& from, size_t bytes) {
  if (to.address != 0 && from.address != 0) {
    Sms sms({context});
    sms.load<std::byte>(from.address, bytes);
    sms.store<std::byte>(to.address, bytes);
    return;
  }
  if (from.gpu != nullptr) from.gpu->tallies[Tally::dram_read] += bytes;
  if (to.gpu != nullptr) to.gpu->tallies[Tally::dram_write] += bytes;
  if (from.gpu == to.gpu) return;
  if (from.gpu != nullptr) from.gpu->tallies[Tally::pcie_write] += bytes;
  if (to.gpu != nullptr) to.gpu->tallies[Tally::pcie_read] += bytes;
}

}  // namespace

void run_copy(CUcontext context, const CUDA_MEMCPY3D& block) {
  const Side source{block.srcMemoryType, block.srcHost, block.srcDevice, block.srcArray, block.srcXInBytes,
                    block.srcY,          block.srcZ,    block.srcPitch,  block.srcHeight};
  const Side target{block.dstMemoryType, block.dstHost, block.dstDevice, block.dstArray, block.dstXInBytes,
                    block.dstY,          block.dstZ,    block.dstPitch,  block.dstHeight};
  const size_t bytes = block.WidthInBytes;
  for (size_t z = 0; z < block.Depth && bytes != 0; ++z) {
    for (size_t y = 0; y < block.Height; ++y) {
      const Row from = row_of(context, source, y, z, bytes);
      const Row to = row_of(context, target, y, z, bytes);
      count_copy(context, to, from, bytes);
      std::memmove(to.data, from.data, bytes);
    }
  }
}

// On an H100, memsets ran on the SMs too.
void run_memset(CUcontext context, const CUDA_MEMSET_NODE_PARAMS& set) {
  Sms sms({context});
  for (size_t y = 0; y < set.height; ++y) {
    const std::span<std::byte> row = sms.store<std::byte>(set.dst + y * set.pitch, set.width * set.elementSize);
    if (row.empty()) return;
    std::memcpy(row.data(), &set.value, set.elementSize);
    for (size_t filled = set.elementSize; filled < row.size(); filled *= 2) {
      std::memcpy(row.data() + filled, row.data(), std::min(filled, row.size() - filled));
    }
  }
}

}  // namespace fake
