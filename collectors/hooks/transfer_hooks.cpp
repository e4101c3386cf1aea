// The calls that copy, set or move memory.
#include <bit>
#include <numeric>

#include "collectors/hooks/submission.h"

namespace dramlens::collectors {
namespace {

// One end of a copy: an address, or a CUDA array.
struct Place {
  uint64_t address = 0;
  bool is_array = false;
};

struct Transfer {
  Place to;
  std::optional<Place> from;  // none for a memset
  uint64_t bytes = 0;
  bool is_peer = false;
};

class TransferSubmission final : public Submission {
 public:
  explicit TransferSubmission(const Transfer& transfer) : m_transfer(transfer) {}

  void identify(inject::Session& session) override {
    classify(session.program.memory);
    if (kind == WorkKind::copy_peer && session.program.replay_hazard.empty()) {
      session.settle();
      session.program.add_hazard("the program copies between peer GPUs or contexts, which a replay could undo");
    }
    if (m_transfer.bytes == 0 || !is_in_scope(session) || !session.selection.takes_transfers()) return;
    const record::ShapeKey key{record::Hash().add(context->device.id).add(static_cast<uint64_t>(kind)).value,
                               static_cast<uint64_t>(std::bit_width(m_transfer.bytes)), m_transfer.bytes};
    const auto describe = [&] {
      return Shape{.device = context->device.id,
                   .kind = kind,
                   .name = to_string(kind),
                   .copy_bytes = m_transfer.bytes,
                   .call_site = record::describe_call_site(record::CallStack::here())};
    };
    shape = session.shapes.find(key, describe).shape;
  }

 private:
  void classify(const record::MemoryMap& memory) {
    bool is_peer = m_transfer.is_peer;
    const auto is_on_device = [&](const Place& place) {
      const record::Allocation* allocation = memory.find(place.address);
      if (allocation == nullptr || allocation->kind == record::MemoryKind::host) return place.is_array;
      const bool is_managed =
          allocation->kind == record::MemoryKind::managed || allocation->kind == record::MemoryKind::managed_variable;
      is_peer |= !is_managed && (allocation->device != context->device.ordinal ||
                                 (allocation->context != nullptr && allocation->context != context->handle));
      return true;
    };
    const bool to_device = is_on_device(m_transfer.to);
    const bool from_device = m_transfer.from && is_on_device(*m_transfer.from);
    kind = to_device ? (from_device ? WorkKind::copy_on_device : WorkKind::copy_to_device) : WorkKind::copy_to_host;
    if (!m_transfer.from) kind = WorkKind::memset;
    if (is_peer) kind = WorkKind::copy_peer;
  }

  Transfer m_transfer;
};

void transfer(const Call& call, CUstream stream, const Transfer& what) {
  submit(call, stream, [&] { return std::make_unique<TransferSubmission>(what); });
}

// A host pointer is left as address 0, which is in no allocation.
template <class Parameters>
Transfer linear_transfer(const Parameters& p) {
  Transfer what{.from = Place(), .bytes = p.ByteCount};
  if constexpr (requires { p.dstContext; }) what.is_peer = true;
  if constexpr (requires { p.dst; }) what = {{p.dst}, Place{p.src}, p.ByteCount};
  if constexpr (requires { p.dstDevice; }) what.to.address = p.dstDevice;
  if constexpr (requires { p.srcDevice; }) what.from->address = p.srcDevice;
  if constexpr (requires { p.dstArray; }) what.to.is_array = true;
  if constexpr (requires { p.srcArray; }) what.from->is_array = true;
  return what;
}

constexpr auto copy = [](const Call& call, const auto& p) { transfer(call, stream_of(p), linear_transfer(p)); };

constexpr auto copy_block = [](const Call& call, const auto& p) {
  if (p.pCopy == nullptr) return;
  const auto& block = *p.pCopy;
  const auto place = [](CUmemorytype type, CUdeviceptr address) {
    const bool has_address = type == CU_MEMORYTYPE_DEVICE || type == CU_MEMORYTYPE_UNIFIED;
    return Place{has_address ? address : 0, type == CU_MEMORYTYPE_ARRAY};
  };
  Transfer what{place(block.dstMemoryType, block.dstDevice), place(block.srcMemoryType, block.srcDevice),
                block.WidthInBytes * block.Height};
  if constexpr (requires { block.Depth; }) what.bytes *= block.Depth;
  if constexpr (requires { block.dstContext; }) what.is_peer = block.dstContext != block.srcContext;
  transfer(call, stream_of(p), what);
};

constexpr auto set = [](const Call& call, const auto& p) {
  uint64_t bytes = 4;
  if constexpr (requires { p.uc; }) bytes = 1;
  if constexpr (requires { p.us; }) bytes = 2;
  if constexpr (requires { p.N; }) {
    bytes *= p.N;
  } else {
    bytes *= p.Width * p.Height;
  }
  transfer(call, stream_of(p), {{p.dstDevice}, std::nullopt, bytes});
};

void add_newer_hooks([[maybe_unused]] HookTable& table) {
#if CUDA_VERSION >= 12080
  // A batch is described by its first copy and the size of all.
  const auto copy_batch = [](const Call& call, const auto& p) {
    if (p.count == 0 || p.dsts == nullptr || p.srcs == nullptr || p.sizes == nullptr) return;
    transfer(call, p.hStream, {{p.dsts[0]}, Place{p.srcs[0]}, std::reduce(p.sizes, p.sizes + p.count)});
  };
  DRAMLENS_HOOK(table, cuMemcpyBatchAsync, copy_batch);
  DRAMLENS_HOOK(table, cuMemcpy3DBatchAsync, unprofiled_work);
  DRAMLENS_HOOK(table, cuMemBatchDecompressAsync, unprofiled_work);
#endif
#if CUDA_VERSION >= 13000
  DRAMLENS_HOOK(table, cuMemcpyBatchAsync_v2, copy_batch);
  DRAMLENS_HOOK(table, cuMemcpy3DBatchAsync_v2, unprofiled_work);
  DRAMLENS_HOOK(table, cuMemPrefetchBatchAsync, unprofiled_work);
  DRAMLENS_HOOK(table, cuMemDiscardBatchAsync, unprofiled_work);
  DRAMLENS_HOOK(table, cuMemDiscardAndPrefetchBatchAsync, unprofiled_work);
#endif
}

}  // namespace

void add_transfer_hooks(HookTable& table) {
  DRAMLENS_HOOK(table, cuMemcpy, copy);
  DRAMLENS_HOOK(table, cuMemcpyAsync, copy);
  DRAMLENS_HOOK(table, cuMemcpyPeer, copy);
  DRAMLENS_HOOK(table, cuMemcpyPeerAsync, copy);
  DRAMLENS_HOOK(table, cuMemcpyHtoD_v2, copy);
  DRAMLENS_HOOK(table, cuMemcpyHtoDAsync_v2, copy);
  DRAMLENS_HOOK(table, cuMemcpyDtoH_v2, copy);
  DRAMLENS_HOOK(table, cuMemcpyDtoHAsync_v2, copy);
  DRAMLENS_HOOK(table, cuMemcpyDtoD_v2, copy);
  DRAMLENS_HOOK(table, cuMemcpyDtoDAsync_v2, copy);
  DRAMLENS_HOOK(table, cuMemcpyHtoA_v2, copy);
  DRAMLENS_HOOK(table, cuMemcpyHtoAAsync_v2, copy);
  DRAMLENS_HOOK(table, cuMemcpyAtoH_v2, copy);
  DRAMLENS_HOOK(table, cuMemcpyAtoHAsync_v2, copy);
  DRAMLENS_HOOK(table, cuMemcpyDtoA_v2, copy);
  DRAMLENS_HOOK(table, cuMemcpyAtoD_v2, copy);
  DRAMLENS_HOOK(table, cuMemcpyAtoA_v2, copy);
  DRAMLENS_HOOK(table, cuMemcpy2D_v2, copy_block);
  DRAMLENS_HOOK(table, cuMemcpy2DAsync_v2, copy_block);
  DRAMLENS_HOOK(table, cuMemcpy2DUnaligned_v2, copy_block);
  DRAMLENS_HOOK(table, cuMemcpy3D_v2, copy_block);
  DRAMLENS_HOOK(table, cuMemcpy3DAsync_v2, copy_block);
  DRAMLENS_HOOK(table, cuMemcpy3DPeer, copy_block);
  DRAMLENS_HOOK(table, cuMemcpy3DPeerAsync, copy_block);
  DRAMLENS_HOOK(table, cuMemsetD8_v2, set);
  DRAMLENS_HOOK(table, cuMemsetD8Async, set);
  DRAMLENS_HOOK(table, cuMemsetD16_v2, set);
  DRAMLENS_HOOK(table, cuMemsetD16Async, set);
  DRAMLENS_HOOK(table, cuMemsetD32_v2, set);
  DRAMLENS_HOOK(table, cuMemsetD32Async, set);
  DRAMLENS_HOOK(table, cuMemsetD2D8_v2, set);
  DRAMLENS_HOOK(table, cuMemsetD2D8Async, set);
  DRAMLENS_HOOK(table, cuMemsetD2D16_v2, set);
  DRAMLENS_HOOK(table, cuMemsetD2D16Async, set);
  DRAMLENS_HOOK(table, cuMemsetD2D32_v2, set);
  DRAMLENS_HOOK(table, cuMemsetD2D32Async, set);
  DRAMLENS_HOOK(table, cuMemPrefetchAsync, unprofiled_work);
  DRAMLENS_HOOK(table, cuMemPrefetchAsync_v2, unprofiled_work);
  add_newer_hooks(table);
}

}  // namespace dramlens::collectors
