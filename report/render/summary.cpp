#include <algorithm>

#include "base/units.h"
#include "report/program/ranked_table.h"
#include "report/program/step_words.h"
#include "report/render/render.h"
#include "report/render/series_rows.h"
#include "report/render/text_parts.h"
#include "report/short_names.h"

namespace dramlens::report {
namespace {

constexpr size_t most_kernels = 5;
constexpr size_t most_findings = 3;
constexpr size_t most_notices = 3;

}  // namespace

void render_summary(const Report& report, std::ostream& out, const TextStyle& style) {
  const std::vector<std::string> labels = entry_labels(report.kernels);
  out << '\n' << style.paint("dramlens", Ink::bold) << '\n';
  std::string verdict;
  for (const std::string& sentence : report.verdict) verdict.append(verdict.empty() ? "" : " ").append(sentence);
  out << wrap(verdict, "  ", style.width);
  for (size_t i = 0; i < std::min(most_notices, report.notices.size()); ++i) {
    out << wrap(report.notices[i].text, "  Note: ", style.width);
  }
  if (report.notices.size() > most_notices) {
    out << "  The report has " << counted(report.notices.size() - most_notices, "more note", "more notes") << ".\n";
  }
  const std::string opportunities = opportunities_text(report, most_findings, style);
  if (!opportunities.empty()) out << '\n' << opportunities;
  // A program that is no more than its few kernels needs no second table.
  if (report.kernels.size() > most_kernels && ranked_rows(report, "line", true).size() > 1) {
    out << '\n' << ranked_text(report, "line", most_kernels, style);
  }
  const KernelRows rows = with_series_as_one(report.kernels);
  if (!rows.entries.empty()) out << '\n' << totals_table("kernel", rows.entries, rows.labels, most_kernels, style);
  for (size_t i = 0; opportunities.empty() && i < std::min(most_findings, report.findings.size()); ++i) {
    const Finding& finding = report.findings[i];
    if (i > 0 && !finding.actionable) break;
    out << '\n' << finding_text(finding, finding.kernel ? labels.at(*finding.kernel) : "", style);
  }
  out << '\n';
}

}  // namespace dramlens::report
