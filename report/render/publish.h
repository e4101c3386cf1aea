// The end of a run: the HTML report on disk and a short summary on stderr.
#pragma once

#include <filesystem>
#include <vector>

namespace dramlens::report {

struct Report;

// Analyses `profiles` and replaces `folder`/report.html atomically. Throws with a message that names the cause.
void publish_report(const std::vector<std::filesystem::path>& profiles, const std::filesystem::path& folder,
                    bool print_summary);

// The same for a report that is already made, and a file of any name.
void publish_page(const Report& report, const std::filesystem::path& page, bool print_summary);

}  // namespace dramlens::report
