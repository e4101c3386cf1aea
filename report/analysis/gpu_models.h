// The models of GPU in a run. Launches on unlike ones are never merged.
#pragma once

#include "report/report.h"

namespace dramlens::report {

// Where the device's model is in `models`, which gains it if it is new.
size_t find_or_add_model(std::vector<GpuModelReport>& models, const Device& device);

// Labels the models and their entries, and sets the run's peaks.
void describe_models(Report& report);

}  // namespace dramlens::report
