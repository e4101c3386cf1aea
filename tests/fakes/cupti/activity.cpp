// Activity records of kernels, copies and memsets. They are delivered when the tool flushes, on its thread.
#include <cupti.h>

#include <cstring>
#include <utility>

#include "tests/fakes/cupti/call.h"
#include "tests/fakes/machine/code.h"
#include "tests/fakes/machine/work.h"

using namespace fake;

namespace {

// All kinds take the same room here, so the next record is always a fixed step away.
union Record {
  CUpti_ActivityKernel10 kernel;
  CUpti_ActivityMemcpy6 copy;
  CUpti_ActivityMemset4 set;
};

struct Buffers {
  CUpti_BuffersCallbackRequestFunc request = nullptr;
  CUpti_BuffersCallbackCompleteFunc complete = nullptr;
};

Buffers registered;

template <class Kind>
void fill_common(Kind& record, CUpti_ActivityKind kind, const Work& work) {
  record.kind = kind;
  record.start = work.start_ns;
  record.end = work.end_ns;
  record.deviceId = work.stream->context->gpu->ordinal;
  record.contextId = work.stream->context->id;
  record.streamId = work.stream->id;
  record.correlationId = work.caller.correlation;  // one for all the nodes of a graph's launch
  record.graphNodeId = work.graph_node;
  record.graphId = work.graph_node >> 32U;
}

void fill_kernel(CUpti_ActivityKernel10& record, const CUDA_KERNEL_NODE_PARAMS& shape) {
  record.name = shape.func->name.c_str();
  record.gridX = shape.gridDimX;
  record.gridY = shape.gridDimY;
  record.gridZ = shape.gridDimZ;
  record.blockX = shape.blockDimX;
  record.blockY = shape.blockDimY;
  record.blockZ = shape.blockDimZ;
  record.dynamicSharedMemory = shape.sharedMemBytes;
  record.registersPerThread = registers_of_any_kernel;
}

Record record_of(const Work& work) {
  Record record;
  std::memset(&record, 0, sizeof(record));
  if (const auto* launch = std::get_if<KernelLaunch>(&work.operation)) {
    fill_common(record.kernel, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, work);
    fill_kernel(record.kernel, launch->shape);
  } else if (const auto* copy = std::get_if<Copy>(&work.operation)) {
    fill_common(record.copy, CUPTI_ACTIVITY_KIND_MEMCPY, work);
    record.copy.bytes = copy->WidthInBytes * copy->Height * copy->Depth;
  } else if (const auto* set = std::get_if<Memset>(&work.operation)) {
    fill_common(record.set, CUPTI_ACTIVITY_KIND_MEMSET, work);
    record.set.bytes = set->width * set->height * set->elementSize;
  }
  return record;
}

void deliver(const Buffers& buffers, std::span<const Record> records) {
  while (!records.empty()) {
    uint8_t* buffer = nullptr;
    size_t bytes = 0;
    size_t most_records = 0;
    buffers.request(&buffer, &bytes, &most_records);
    // cupti_activity.h: a tool may decline, and then the records are dropped.
    if (buffer == nullptr || bytes < sizeof(Record)) return;
    const size_t count =
        std::min({records.size(), bytes / sizeof(Record), most_records != 0 ? most_records : SIZE_MAX});
    std::memcpy(buffer, records.data(), count * sizeof(Record));
    buffers.complete(nullptr, 0, buffer, bytes, count * sizeof(Record));
    records = records.subspan(count);
  }
}

CUptiResult set_tracing(CUpti_ActivityKind kind, bool is_on) {
  return cupti_call([&] {
    switch (kind) {
      case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL: trace().kinds.kernels = is_on; break;
      case CUPTI_ACTIVITY_KIND_MEMCPY: trace().kinds.copies = is_on; break;
      case CUPTI_ACTIVITY_KIND_MEMSET: trace().kinds.memsets = is_on; break;
      case CUPTI_ACTIVITY_KIND_MEMCPY2: break;  // copies between peers get the record of any other copy
      default: fail("the activity kind " + std::to_string(kind) + " is not modelled");
    }
  });
}

}  // namespace

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
  return cupti_call([&] { registered = {request, complete}; });
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  return set_tracing(kind, true);
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
  return set_tracing(kind, false);
}

// cupti_activity.h: a flush does not wait for the GPU.
CUptiResult cuptiActivityFlushAll(uint32_t /*flags*/) {
  Buffers buffers;
  std::vector<Record> records;
  const CUptiResult result = cupti_call([&] {
    buffers = registered;
    require(buffers.request != nullptr, CUPTI_ERROR_INVALID_OPERATION);
    for (const auto& work : std::exchange(trace().finished, {})) records.push_back(record_of(*work));
  });
  deliver(buffers, records);
  return result;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t* buffer, size_t used_bytes, CUpti_Activity** record) {
  uint8_t* next = *record != nullptr ? reinterpret_cast<uint8_t*>(*record) + sizeof(Record) : buffer;
  if (next == buffer + used_bytes) return CUPTI_ERROR_MAX_LIMIT_REACHED;
  *record = reinterpret_cast<CUpti_Activity*>(next);
  return CUPTI_SUCCESS;
}
