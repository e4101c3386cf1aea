#include "collectors/cupti/pm_sampler.h"

#include <algorithm>
#include <utility>

#include "record/study/counter_source.h"

namespace dramlens::collectors {
namespace {

constexpr size_t hardware_buffer_bytes = size_t{128} << 20;

}  // namespace

PmSampler::Object::Object(int ordinal) : api(cupti()) {
  auto params = DRAMLENS_PARAMS(PmSampling_Enable);
  params.deviceIndex = ordinal;
  check(api.cuptiPmSamplingEnable(&params));
  handle = params.pPmSamplingObject;
}

PmSampler::Object::~Object() {
  auto stop = DRAMLENS_PARAMS(PmSampling_Stop);
  stop.pPmSamplingObject = handle;
  if (running) api.cuptiPmSamplingStop(&stop);
  auto params = DRAMLENS_PARAMS(PmSampling_Disable);
  params.pPmSamplingObject = handle;
  api.cuptiPmSamplingDisable(&params);
}

PmSampler::PmSampler(const Device& device, const MetricNames& metrics, int64_t interval_ns)
    : m_metrics(metrics), m_host(device.chip, CUPTI_PROFILER_TYPE_PM_SAMPLING), m_object(device.ordinal) {
  m_host.add_group(m_metrics);
  m_configuration = m_host.configuration();
  auto config = DRAMLENS_PARAMS(PmSampling_SetConfig);
  config.pPmSamplingObject = m_object.handle;
  config.configSize = m_configuration.size();
  config.pConfig = m_configuration.data();
  config.hardwareBufferSize = hardware_buffer_bytes;
  config.triggerMode = CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_TIME_INTERVAL;
  config.samplingInterval = interval_ns;
  if (device.compute_major * 10 + device.compute_minor <= 80) {
    // Turing and GA100 count cycles. Samples carry their own times, so the clock rate need only be about right.
    config.triggerMode = CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_SYSCLK_INTERVAL;
    config.samplingInterval = std::max<int64_t>(20000, interval_ns * device.sm_clock_khz / 1000000);
  }
  check(cupti().cuptiPmSamplingSetConfig(&config));

  auto names = c_strings(m_metrics);
  auto size = DRAMLENS_PARAMS(PmSampling_GetCounterDataSize);
  size.pPmSamplingObject = m_object.handle;
  size.pMetricNames = names.data();
  size.numMetrics = names.size();
  size.maxSamples = batch_samples;
  check(cupti().cuptiPmSamplingGetCounterDataSize(&size));
  m_blank.resize(size.counterDataSize);
  auto blank = DRAMLENS_PARAMS(PmSampling_CounterDataImage_Initialize);
  blank.pPmSamplingObject = m_object.handle;
  blank.counterDataSize = m_blank.size();
  blank.pCounterData = m_blank.data();
  check(cupti().cuptiPmSamplingCounterDataImageInitialize(&blank));

  auto start = DRAMLENS_PARAMS(PmSampling_Start);
  start.pPmSamplingObject = m_object.handle;
  check(cupti().cuptiPmSamplingStart(&start));
  m_object.running = true;
}

void PmSampler::stop() {
  auto params = DRAMLENS_PARAMS(PmSampling_Stop);
  params.pPmSamplingObject = m_object.handle;
  m_object.running = false;
  check(cupti().cuptiPmSamplingStop(&params));
}

PmSampler::Batch PmSampler::decode() {
  m_image = m_blank;
  auto params = DRAMLENS_PARAMS(PmSampling_DecodeData);
  params.pPmSamplingObject = m_object.handle;
  params.pCounterDataImage = m_image.data();
  params.counterDataImageSize = m_image.size();
  const CUptiResult result = cupti().cuptiPmSamplingDecodeData(&params);
  Batch batch;
  batch.overflowed = params.overflow != 0 || result == CUPTI_ERROR_OUT_OF_MEMORY;
  if (!batch.overflowed) check(result);
  batch.more = params.decodeStopReason == CUPTI_PM_SAMPLING_DECODE_STOP_REASON_COUNTER_DATA_FULL;

  auto info = DRAMLENS_PARAMS(PmSampling_GetCounterDataInfo);
  info.pCounterDataImage = m_image.data();
  info.counterDataImageSize = m_image.size();
  check(cupti().cuptiPmSamplingGetCounterDataInfo(&info));
  auto names = c_strings(m_metrics);
  std::vector<double> values;
  for (size_t index = 0; index < info.numCompletedSamples; ++index) {
    // The very first sample holds everything since the configuration.
    if (std::exchange(m_first, false)) continue;
    auto times = DRAMLENS_PARAMS(PmSampling_CounterData_GetSampleInfo);
    times.pPmSamplingObject = m_object.handle;
    times.pCounterDataImage = m_image.data();
    times.counterDataImageSize = m_image.size();
    times.sampleIndex = index;
    check(cupti().cuptiPmSamplingCounterDataGetSampleInfo(&times));
    if (times.startTimestamp == 0 || times.endTimestamp <= times.startTimestamp) continue;
    values.clear();
    m_host.evaluate(m_image, index, names, values);
    const auto bytes = [&](const Counter& counter) {
      return std::optional<float>(record::Reading{m_metrics, values}.bytes(counter));
    };
    batch.samples.push_back({cupti_epoch_ns() + static_cast<int64_t>(times.startTimestamp),
                             cupti_epoch_ns() + static_cast<int64_t>(times.endTimestamp),
                             bytes(counter::dram_read).value_or(0), bytes(counter::dram_write).value_or(0),
                             bytes(counter::pcie_read), bytes(counter::pcie_write)});
  }
  return batch;
}

}  // namespace dramlens::collectors
