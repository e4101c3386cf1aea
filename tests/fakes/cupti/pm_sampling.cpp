// PM sampling: the GPU's traffic, cut into intervals on the clock of the activity records.
#include <cupti_pmsampling.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "tests/fakes/cupti/call.h"
#include "tests/fakes/cupti/counter_claim.h"
#include "tests/fakes/cupti/counter_image.h"
#include "tests/fakes/machine/failure.h"
#include "tests/fakes/machine/quirks.h"

using namespace fake;

struct CUpti_PmSampling_Object {
  Gpu* gpu;
  CounterClaim claim{*gpu};
  MetricSet collected;
  int64_t interval_ns = 0;
  int64_t decoded_until_ns = 0;
  std::optional<int64_t> stopped_ns;
};

namespace {

using Sampler = CUpti_PmSampling_Object;

// Rounded so that a burst's shares add up to exactly its bytes.
void add_share(Row& sample, const Burst& burst) {
  const auto elapsed = [&](int64_t time) { return std::clamp(time, burst.start_ns, burst.end_ns) - burst.start_ns; };
  const int64_t duration = burst.end_ns - burst.start_ns;
  for (const Tally tally : {Tally::dram_read, Tally::dram_write, Tally::pcie_read, Tally::pcie_write}) {
    const uint64_t bytes = burst.traffic[tally];
    sample.tallies[tally] += bytes * elapsed(sample.end_ns) / duration - bytes * elapsed(sample.start_ns) / duration;
  }
}

Row next_sample(const Sampler& sampler) {
  Row sample{sampler.decoded_until_ns, sampler.decoded_until_ns + sampler.interval_ns, sampler.collected};
  std::deque<Burst>& bursts = *sampler.gpu->bursts;
  while (!bursts.empty() && bursts.front().end_ns <= sample.start_ns) bursts.pop_front();
  for (auto burst = bursts.begin(); burst != bursts.end() && burst->start_ns < sample.end_ns; ++burst) {
    add_share(sample, *burst);
  }
  return sample;
}

bool overflows_now() {
  static bool has_overflowed = false;
  return has(Quirk::sample_overflow) && !std::exchange(has_overflowed, true);
}

}  // namespace

CUptiResult cuptiPmSamplingEnable(CUpti_PmSampling_Enable_Params* parameters) {
  return cupti_call(
      [&] { parameters->pPmSamplingObject = new Sampler{&gpu_at(static_cast<CUdevice>(parameters->deviceIndex))}; });
}

CUptiResult cuptiPmSamplingDisable(CUpti_PmSampling_Disable_Params* parameters) {
  return cupti_call([&] {
    parameters->pPmSamplingObject->gpu->bursts.reset();
    delete parameters->pPmSamplingObject;
  });
}

CUptiResult cuptiPmSamplingSetConfig(CUpti_PmSampling_SetConfig_Params* parameters) {
  return cupti_call([&] {
    if (parameters->triggerMode != CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_TIME_INTERVAL)
      fail("only samples by time are modelled");
    // cupti_pmsampling.h: the configuration must have a single pass.
    require(parameters->configSize == sizeof(MetricSet) && parameters->samplingInterval != 0,
            CUPTI_ERROR_INVALID_PARAMETER);
    Sampler& sampler = *parameters->pPmSamplingObject;
    std::memcpy(&sampler.collected, parameters->pConfig, sizeof(MetricSet));
    sampler.interval_ns = static_cast<int64_t>(parameters->samplingInterval);
  });
}

CUptiResult cuptiPmSamplingGetCounterDataSize(CUpti_PmSampling_GetCounterDataSize_Params* parameters) {
  return cupti_call([&] { parameters->counterDataSize = image_bytes(parameters->maxSamples); });
}

CUptiResult cuptiPmSamplingCounterDataImageInitialize(CUpti_PmSampling_CounterDataImage_Initialize_Params* parameters) {
  return cupti_call([&] { clear_image({parameters->pCounterData, parameters->counterDataSize}); });
}

CUptiResult cuptiPmSamplingStart(CUpti_PmSampling_Start_Params* parameters) {
  return cupti_call([&] {
    Sampler& sampler = *parameters->pPmSamplingObject;
    require(sampler.interval_ns != 0, CUPTI_ERROR_INVALID_OPERATION);
    sampler.decoded_until_ns = now_ns();
    sampler.stopped_ns.reset();
    // On an H100 the first sample held everything since the configuration. Here it holds all earlier traffic.
    sampler.gpu->bursts = {{sampler.decoded_until_ns, sampler.decoded_until_ns + 1, sampler.gpu->tallies}};
  });
}

CUptiResult cuptiPmSamplingStop(CUpti_PmSampling_Stop_Params* parameters) {
  return cupti_call([&] { parameters->pPmSamplingObject->stopped_ns = now_ns(); });
}

CUptiResult cuptiPmSamplingDecodeData(CUpti_PmSampling_DecodeData_Params* parameters) {
  return cupti_call([&] {
    Sampler& sampler = *parameters->pPmSamplingObject;
    require(sampler.gpu->bursts.has_value(), CUPTI_ERROR_INVALID_OPERATION);
    const std::span image(parameters->pCounterDataImage, parameters->counterDataImageSize);
    parameters->overflow = overflows_now() ? 1 : 0;
    parameters->decodeStopReason = CUPTI_PM_SAMPLING_DECODE_STOP_REASON_END_OF_RECORDS;
    const int64_t end_ns = sampler.stopped_ns.value_or(now_ns());
    for (; sampler.decoded_until_ns + sampler.interval_ns <= end_ns; sampler.decoded_until_ns += sampler.interval_ns) {
      if (write_row(image, rows_in(image), next_sample(sampler))) continue;
      parameters->decodeStopReason = CUPTI_PM_SAMPLING_DECODE_STOP_REASON_COUNTER_DATA_FULL;
      return;
    }
  });
}

CUptiResult cuptiPmSamplingGetCounterDataInfo(CUpti_PmSampling_GetCounterDataInfo_Params* parameters) {
  return cupti_call([&] {
    const size_t rows = rows_in({parameters->pCounterDataImage, parameters->counterDataImageSize});
    parameters->numTotalSamples = parameters->numPopulatedSamples = parameters->numCompletedSamples = rows;
  });
}

CUptiResult cuptiPmSamplingCounterDataGetSampleInfo(CUpti_PmSampling_CounterData_GetSampleInfo_Params* parameters) {
  return cupti_call([&] {
    const Row row =
        read_row({parameters->pCounterDataImage, parameters->counterDataImageSize}, parameters->sampleIndex);
    parameters->startTimestamp = row.start_ns;
    parameters->endTimestamp = row.end_ns;
  });
}
