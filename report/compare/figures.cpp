#include "report/compare/figures.h"

#include <algorithm>
#include <cmath>

namespace dramlens::report {
namespace {

// What L2 evicts depends on the physical pages behind a buffer, which stay put within a run but not between runs.
Figure with_page_noise(Figure figure, std::initializer_list<std::optional<double>> dependent_lines) {
  constexpr double most_page_noise = 500e3;
  double dependent_bytes = 0;
  for (const auto& line : dependent_lines) dependent_bytes += line ? std::abs(*line) : 0;
  figure.noise += std::min(dependent_bytes / 2, most_page_noise);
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
  const bool overflows_l2 = std::ranges::any_of(kernel.findings, [](const Finding& finding) {
    return finding.id == "l2-capacity" || finding.id == "l2-eviction";
  });
  const auto chance_hits = overflows_l2 ? kernel.ledger.read_line(Cause::l2_hits) : std::nullopt;
  return with_page_noise(kernel.cold.dram_read, {kernel.ledger.read_line(Cause::ecc_fill), chance_hits});
}

Figure cold_written(const KernelReport& kernel) {
  // A sector that is evicted before it is whole is filled, and written twice.
  return with_page_noise(add_weighted(kernel.cold.dram_write, kernel.deferred_write),
                         {kernel.ledger.read_line(Cause::ecc_fill)});
}

Figure cold_total(const KernelReport& kernel) {
  return kernel.deferred_write.value ? both_ways(cold_read(kernel), cold_written(kernel)) : kernel.cold.dram_total();
}

Traffic undisturbed_live(const KernelReport& kernel) {
  const Traffic& live = kernel.live;
  // The other caveats come with estimates, which are marked as such.
  if (live.caveat.empty() || live.dram_read.basis != Basis::measured) return live;
  return {{.missing = live.caveat}, {.missing = live.caveat}};
}

Traffic whole_totals(const Report& report) {
  if (report.totals_omit.empty())
    return {.dram_read = report.total_read, .dram_write = report.total_write, .dram_unsplit = report.total_unsplit};
  const Figure unknown{.missing = "the total leaves out " + report.totals_omit + "; --mode live counts them all"};
  return {unknown, unknown};
}

}  // namespace dramlens::report
