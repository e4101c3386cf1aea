#include "report/render/publish.h"

#include <unistd.h>

#include <cstdio>
#include <sstream>

#include "report/analysis/analyze.h"
#include "report/render/output_file.h"
#include "report/render/render.h"

namespace dramlens::report {

void publish_report(const std::vector<std::filesystem::path>& profiles, const std::filesystem::path& folder,
                    bool print_summary) {
  publish_page(analyze_files(profiles), folder / "report.html", print_summary);
}

void publish_page(const Report& report, const std::filesystem::path& page, bool print_summary) {
  write_output(page, [&](std::ostream& out) { render_html(report, out); });
  if (!print_summary) return;

  // One write, so that a launcher does not interleave it with other ranks' output.
  const TextStyle style = style_for(STDERR_FILENO);
  std::ostringstream summary;
  render_summary(report, summary, style);
  summary << "  Report: " << style.paint(page.string(), Ink::bold) << '\n';
  std::fputs(summary.str().c_str(), stderr);
}

}  // namespace dramlens::report
