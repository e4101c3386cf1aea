// The figures that diff and check compare.
#pragma once

#include "report/report.h"

namespace dramlens::report {

// `total` plus `weight` times `term`. Unknown if either is, and only as well founded as the weaker.
Figure add_weighted(const Figure& total, const Figure& term, double weight = 1);

// What a cold launch reads, and what it writes in the end: during the kernel, and deferred. Their noise includes what
// only another run would show.
Figure cold_read(const KernelReport& kernel);
Figure cold_written(const KernelReport& kernel);

// Both together. An import has no drain, so without one this is what moved during the kernel.
Figure cold_total(const KernelReport& kernel);

// Its live bytes, which are absent if a study disturbed every counted launch.
Traffic undisturbed_live(const KernelReport& kernel);

// The run's totals, which are absent if they leave work out.
Traffic whole_totals(const Report& report);

}  // namespace dramlens::report
