#include "report/compare/figures.h"

#include <algorithm>

namespace dramlens {
namespace {

// ECC fills depend on the physical pages behind a buffer, which stay put within a run but not between runs. A sector
// that is filled too early is also written twice.
Figure with_page_noise(Figure figure, const KernelReport& kernel) {
  constexpr double most_page_noise = 500e3;
  const auto fills = std::ranges::find(kernel.ledger.read, "ecc-fill", &LedgerLine::cause);
  if (fills != kernel.ledger.read.end()) figure.noise += std::clamp(fills->bytes / 2, 0.0, most_page_noise);
  return figure;
}

}  // namespace

Figure add_weighted(const Figure& total, const Figure& term, double weight) {
  if (!total.value) return total;
  if (!term.value) return term;
  return {*total.value + weight * *term.value, std::max(total.basis, term.basis), "",
          total.noise + weight * term.noise};
}

Figure cold_read(const KernelReport& kernel) {
  return with_page_noise(kernel.cold.dram_read, kernel);
}

Figure cold_written(const KernelReport& kernel) {
  return with_page_noise(add_weighted(kernel.cold.dram_write, kernel.deferred_write), kernel);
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
