#include "collectors/cupti/activity.h"

#include <cstdlib>
#include <vector>

#include "base/without_exceptions.h"
#include "collectors/cupti/cupti.h"

namespace dramlens::collectors {
namespace {

constexpr size_t buffer_bytes = 1 << 20;

std::function<void(std::span<const record::ActivityRecord>)>* consumer = nullptr;
int64_t epoch_ns = 0;

template <class Record>
record::ActivityRecord common_fields(const CUpti_Activity* activity) {
  const auto& from = *reinterpret_cast<const Record*>(activity);
  return {.correlation = from.correlationId,
          .stream = from.streamId,
          .device_ordinal = static_cast<int>(from.deviceId),
          .graph_node = from.graphNodeId,
          .start_unix_ns = static_cast<int64_t>(from.start),
          .end_unix_ns = static_cast<int64_t>(from.end)};
}

// Newer record versions only append fields, so these serve every CUPTI that dramlens accepts.
record::ActivityRecord kernel_record(const CUpti_Activity* activity) {
  const auto& from = *reinterpret_cast<const CUpti_ActivityKernel9*>(activity);
  const auto dim3 = [](uint32_t x, uint32_t y, uint32_t z) { return Dim3{x, y, z}; };
  record::ActivityRecord record = common_fields<CUpti_ActivityKernel9>(activity);
  record.kernel_name = from.name != nullptr ? from.name : "";
  record.grid = dim3(from.gridX, from.gridY, from.gridZ);
  record.block = dim3(from.blockX, from.blockY, from.blockZ);
  record.shared_bytes = from.staticSharedMemory + from.dynamicSharedMemory;
  record.registers = from.registersPerThread;
  return record;
}

void CUPTIAPI give_buffer(uint8_t** buffer, size_t* size, size_t* max_records) noexcept {
  *buffer = static_cast<uint8_t*>(std::malloc(buffer_bytes));
  *size = *buffer != nullptr ? buffer_bytes : 0;
  *max_records = 0;
}

void CUPTIAPI take_buffer(CUcontext, uint32_t, uint8_t* buffer, size_t, size_t used) noexcept {
  without_exceptions("some launches have no times", [&] {
    std::vector<record::ActivityRecord> records;
    CUpti_Activity* activity = nullptr;
    while (cupti().cuptiActivityGetNextRecord(buffer, used, &activity) == CUPTI_SUCCESS) {
      switch (activity->kind) {
        case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL: records.push_back(kernel_record(activity)); break;
        case CUPTI_ACTIVITY_KIND_MEMCPY: records.push_back(common_fields<CUpti_ActivityMemcpy5>(activity)); break;
        case CUPTI_ACTIVITY_KIND_MEMCPY2: records.push_back(common_fields<CUpti_ActivityMemcpyPtoP4>(activity)); break;
        case CUPTI_ACTIVITY_KIND_MEMSET: records.push_back(common_fields<CUpti_ActivityMemset4>(activity)); break;
        default: break;
      }
    }
    std::erase_if(records, [](const record::ActivityRecord& r) {
      return r.start_unix_ns == 0 || r.end_unix_ns < r.start_unix_ns;
    });
    for (record::ActivityRecord& each : records) {
      each.start_unix_ns += epoch_ns;
      each.end_unix_ns += epoch_ns;
    }
    (*consumer)(records);
  });
  std::free(buffer);
}

}  // namespace

void ActivityTracing::start(std::function<void(std::span<const record::ActivityRecord>)> consume) {
  epoch_ns = cupti_epoch_ns();
  if (consumer == nullptr) consumer = new std::function(std::move(consume));
  check(cupti().cuptiActivityRegisterCallbacks(give_buffer, take_buffer));
  update();
}

void ActivityTracing::set_wanted(bool wanted) {
  m_wanted = wanted;
  update();
}

void ActivityTracing::pause() {
  ++m_pauses;
  update();
}

void ActivityTracing::resume() {
  --m_pauses;
  update();
}

void ActivityTracing::update() {
  const bool on = m_wanted && m_pauses == 0;
  if (on == m_on) return;
  m_on = on;
  // A failure leaves launches untimed, which the profile shows.
  for (const auto kind : {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                          CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET}) {
    (on ? cupti().cuptiActivityEnable : cupti().cuptiActivityDisable)(kind);
  }
}

void ActivityTracing::flush(bool all) {
  cupti().cuptiActivityFlushAll(all ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
}

}  // namespace dramlens::collectors
