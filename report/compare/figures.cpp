#include "report/compare/figures.h"

#include <algorithm>

namespace dramlens {

Figure add_weighted(const Figure& total, const Figure& term, double weight) {
  if (!total.value) return total;
  if (!term.value) return term;
  return {*total.value + weight * *term.value, std::max(total.basis, term.basis), "",
          total.noise + weight * term.noise};
}

Figure cold_written(const KernelReport& kernel) {
  return add_weighted(kernel.cold.dram_write, kernel.deferred_write);
}

Traffic undisturbed_live(const KernelReport& kernel) {
  const Traffic& live = kernel.live;
  // The other caveats come with estimates, which are marked as such.
  if (live.caveat.empty() || live.dram_read.basis != Basis::measured) return live;
  return {{.missing = live.caveat}, {.missing = live.caveat}};
}

Traffic whole_totals(const Report& report) {
  if (report.totals_omit.empty()) return {report.total_read, report.total_write};
  const Figure unknown{.missing = "the total leaves out " + report.totals_omit + "; --mode live counts them all"};
  return {unknown, unknown};
}

}  // namespace dramlens
