// Rates, against what the device can do.
#pragma once

#include "report/evidence.h"

namespace dramlens::report {

Figure peak_bandwidth(const Device& device);
// FP32, without tensor cores.
Figure peak_flops(const Device& device);

// `dram_bytes` is what a launch moves while it runs.
Throughput throughput_of(const Evidence& evidence, const Figure& dram_bytes);

}  // namespace dramlens::report
