// What limits a kernel, as far as its counters and its launch shape tell.
#pragma once

#include "report/evidence.h"

namespace dramlens::report {

// `entry` must have its throughput.
Bottleneck bottleneck_of(const KernelReport& entry, const Evidence& evidence);

}  // namespace dramlens::report
