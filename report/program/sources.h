// The text of the lines that move bytes, read from the program's files as they are now.
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>

namespace dramlens::report {

// Both by file.
using LineNumbers = std::map<std::string, std::set<int>>;
using Sources = std::map<std::string, std::map<int, std::string>>;

// With a few lines around each. A file that has changed since `start_unix_ns` is not read: its lines may have moved.
// So what was read is kept in `run_folder`, if that is given, and serves later reports.
Sources read_sources(const LineNumbers& wanted, int64_t start_unix_ns, const std::filesystem::path& run_folder);

}  // namespace dramlens::report
