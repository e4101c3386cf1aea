// A Report in each of its formats. None depends on the locale, and the same Report always gives the same bytes.
#pragma once

#include <limits>
#include <ostream>

#include "report/render/text_layout.h"
#include "report/report.h"

namespace dramlens::report {

void render_html(const Report& report, std::ostream& out);
void render_json(const Report& report, std::ostream& out);
void render_csv(const Report& report, std::ostream& out);

// Chrome's trace event format, which Perfetto opens. Needs AnalysisOptions::keep_events.
void render_trace(const Report& report, std::ostream& out);

void render_text(const Report& report, std::ostream& out, const TextStyle& style = {},
                 size_t most_kernels = std::numeric_limits<size_t>::max());

// What is printed after a run: about one screen.
void render_summary(const Report& report, std::ostream& out, const TextStyle& style = {});

}  // namespace dramlens::report
