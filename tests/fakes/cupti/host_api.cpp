// The Profiler Host API: the list of metrics, their packing into passes, and their values in an image.
#include <cupti_profiler_host.h>

#include <cmath>
#include <cstring>
#include <vector>

#include "tests/fakes/cupti/call.h"
#include "tests/fakes/cupti/counter_image.h"

using namespace fake;

struct CUpti_Profiler_Host_Object {
  std::vector<const char*> base_names;
  std::vector<MetricSet> passes;
};

namespace {

const Metric& base_metric(std::string_view name) {
  return metrics()[metric_index(std::string(name.substr(0, name.find('.'))) + ".sum")];
}

}  // namespace

CUptiResult cuptiProfilerHostGetSupportedChips(CUpti_Profiler_Host_GetSupportedChips_Params* parameters) {
  parameters->numChips = 1;
  parameters->ppChipNames = &chip_name;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostInitialize(CUpti_Profiler_Host_Initialize_Params* parameters) {
  return cupti_call([&] {
    require(std::string_view(parameters->pChipName) == chip_name, CUPTI_ERROR_INVALID_PARAMETER);
    parameters->pHostObject = new CUpti_Profiler_Host_Object();
    for (const Metric& metric : metrics()) parameters->pHostObject->base_names.push_back(metric.name);
  });
}

CUptiResult cuptiProfilerHostDeinitialize(CUpti_Profiler_Host_Deinitialize_Params* parameters) {
  return cupti_call([&] { delete parameters->pHostObject; });
}

CUptiResult cuptiProfilerHostGetBaseMetrics(CUpti_Profiler_Host_GetBaseMetrics_Params* parameters) {
  return cupti_call([&] {
    std::vector<const char*>& names = parameters->pHostObject->base_names;
    parameters->ppMetricNames = names.data();
    parameters->numMetrics = parameters->metricType == CUPTI_METRIC_TYPE_COUNTER ? names.size() : 0;
  });
}

CUptiResult cuptiProfilerHostGetSubMetrics(CUpti_Profiler_Host_GetSubMetrics_Params* parameters) {
  return cupti_call([&] {
    static const char* only_suffix = ".sum";
    base_metric(parameters->pMetricName);
    parameters->ppSubMetrics = &only_suffix;
    parameters->numOfSubmetrics = 1;
  });
}

CUptiResult cuptiProfilerHostGetMetricProperties(CUpti_Profiler_Host_GetMetricProperties_Params* parameters) {
  return cupti_call([&] {
    const bool is_modelled = base_metric(parameters->pMetricName).tally != Tally::nothing;
    parameters->pDescription = is_modelled ? "a synthetic counter" : "a synthetic counter that stays zero";
    parameters->metricType = CUPTI_METRIC_TYPE_COUNTER;
  });
}

// With CUPTI 13.0, each call's metrics get passes of their own, and those listed first land in the first.
CUptiResult cuptiProfilerHostConfigAddMetrics(CUpti_Profiler_Host_ConfigAddMetrics_Params* parameters) {
  return cupti_call([&] {
    std::vector<MetricSet>& passes = parameters->pHostObject->passes;
    const size_t first = passes.size();
    for (const char* name : std::span(parameters->ppMetricNames, parameters->numMetrics)) {
      const size_t metric = metric_index(name);
      size_t pass = first;
      while (pass < passes.size() && !can_join(passes[pass], metric)) ++pass;
      if (pass == passes.size()) passes.emplace_back();
      passes[pass].set(metric);
    }
  });
}

CUptiResult cuptiProfilerHostGetConfigImageSize(CUpti_Profiler_Host_GetConfigImageSize_Params* parameters) {
  return cupti_call([&] { parameters->configImageSize = parameters->pHostObject->passes.size() * sizeof(MetricSet); });
}

CUptiResult cuptiProfilerHostGetConfigImage(CUpti_Profiler_Host_GetConfigImage_Params* parameters) {
  return cupti_call([&] {
    const auto passes = std::as_bytes(std::span(parameters->pHostObject->passes));
    require(!passes.empty() && parameters->configImageSize == passes.size(), CUPTI_ERROR_INVALID_PARAMETER);
    std::memcpy(parameters->pConfigImage, passes.data(), passes.size());
  });
}

CUptiResult cuptiProfilerHostGetNumOfPasses(CUpti_Profiler_Host_GetNumOfPasses_Params* parameters) {
  return cupti_call([&] { parameters->numOfPasses = parameters->configImageSize / sizeof(MetricSet); });
}

// With CUPTI 13.0, the counters of passes that were not decoded into the image read NaN.
CUptiResult cuptiProfilerHostEvaluateToGpuValues(CUpti_Profiler_Host_EvaluateToGpuValues_Params* parameters) {
  return cupti_call([&] {
    const Row row = read_row({parameters->pCounterDataImage, parameters->counterDataImageSize}, parameters->rangeIndex);
    for (size_t i = 0; i < parameters->numMetrics; ++i) {
      const size_t index = metric_index(parameters->ppMetricNames[i]);
      const Metric& metric = metrics()[index];
      const uint64_t units = row.tallies[metric.tally] / metric.bytes_a_unit;
      parameters->pMetricValues[i] = row.collected[index] ? static_cast<double>(units) : NAN;
    }
  });
}
