#include "report/program/sources.h"

#include <sys/stat.h>

#include <climits>
#include <filesystem>
#include <fstream>

namespace dramlens::report {
namespace {

constexpr int lines_around = 3;
constexpr size_t longest_line = 240;
constexpr off_t largest_source = 16 << 20;

// A profile from elsewhere may name any file, and a report is meant to be passed on.
bool is_unchanged_source(const std::string& file, int64_t start_unix_ns) {
  constexpr std::array endings{".py",  ".cu",  ".cuh", ".c", ".cc",  ".cpp", ".cxx", ".h",  ".hh",
                               ".hpp", ".inl", ".f",   ".F", ".f90", ".F90", ".cuf", ".CUF"};
  struct stat status {};
  return std::ranges::count(endings, std::filesystem::path(file).extension()) != 0 &&
         stat(file.c_str(), &status) == 0 && S_ISREG(status.st_mode) && status.st_size <= largest_source &&
         status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec <= start_unix_ns;
}

}  // namespace

void add_sources(ProgramReport& program, int64_t start_unix_ns) {
  std::map<std::string, std::set<int>> wanted;
  for (const ScopeRow& row : program.scopes) {
    if (row.line > 0 && row.line < INT_MAX - lines_around) wanted[row.file].insert(row.line);
  }
  for (const auto& [file, lines] : wanted) {
    if (!is_unchanged_source(file, start_unix_ns)) continue;
    std::ifstream input(file);
    int number = 0;
    for (std::string text; number < *lines.rbegin() + lines_around && std::getline(input, text);) {
      const auto near = lines.lower_bound(++number - lines_around);
      if (near == lines.end() || *near > number + lines_around) continue;
      if (text.ends_with('\r')) text.pop_back();
      if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
      program.sources[file][number] = text.substr(0, longest_line);
    }
  }
}

}  // namespace dramlens::report
