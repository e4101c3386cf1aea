// Pieces that the text report, the summary, diff and check share.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "report/render/text_layout.h"
#include "report/report.h"

namespace dramlens::report {

// "-" when unknown. An estimate starts with "~".
std::string bytes_text(const std::optional<double>& bytes);
std::string bytes_text(const Figure& bytes);
std::string signed_bytes_text(double bytes);

// A heading with the bytes at stake, then the text and the next step. `where` may be empty.
std::string finding_text(const Finding& finding, const std::string& where, const TextStyle& style);

// The first `most` entries with their totals, and a line for the number left out.
std::string totals_table(const char* heading, const std::vector<KernelReport>& entries,
                         const std::vector<std::string>& labels, size_t most, const TextStyle& style);

}  // namespace dramlens::report
