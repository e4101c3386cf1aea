// What no GPU can do. A figure that claims it is withheld, with the reason. docs/reports.md lists the bounds.
#pragma once

#include "report/evidence.h"

namespace dramlens::report {

// A drain cannot find more than L2 holds.
void withhold_impossible_drain(Study& study);

// No launch moves more than the peak allows in the time of the longest.
void withhold_impossible_launch(KernelReport& entry, const Device& device);

// Nor do all of them in their whole time. `has_own_times` is false for one of several entries that divide a shape's.
void withhold_impossible_totals(KernelReport& entry, const Device& device, bool has_own_times);

// An entry's buffers cannot move more than it does.
void withhold_impossible_buffers(KernelReport& entry);

}  // namespace dramlens::report
