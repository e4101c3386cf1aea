#include "report/program/sources.h"

#include <sys/stat.h>

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "report/render/output_file.h"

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

// A missing or damaged file holds none.
Sources kept_in(const std::filesystem::path& file) {
  if (std::error_code ignored; !std::filesystem::is_regular_file(file, ignored)) return {};
  try {
    return nlohmann::json::parse(std::ifstream(file));
  } catch (const nlohmann::json::exception&) {
    return {};
  }
}

void keep_in(const std::filesystem::path& file, const Sources& sources) {
  try {
    write_output(file, [&](std::ostream& out) {
      out << nlohmann::json(sources).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) << '\n';
    });
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): this report has its lines all the same.
  }
}

}  // namespace

Sources read_sources(const LineNumbers& wanted, int64_t start_unix_ns, const std::filesystem::path& run_folder) {
  const std::filesystem::path kept_file = run_folder / "sources.json";
  const Sources kept = run_folder.empty() ? Sources() : kept_in(kept_file);
  Sources sources = kept;
  for (const auto& [file, lines] : wanted) {
    if (lines.empty() || !is_unchanged_source(file, start_unix_ns)) continue;
    std::ifstream input(file);
    int number = 0;
    for (std::string text; number - lines_around < *lines.rbegin() && std::getline(input, text);) {
      const auto near = lines.lower_bound(++number - lines_around);
      if (near == lines.end() || *near > number + lines_around) continue;
      if (text.ends_with('\r')) text.pop_back();
      if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
      sources[file][number] = text.substr(0, longest_line);
    }
  }
  if (!run_folder.empty() && sources != kept) keep_in(kept_file, sources);
  return sources;
}

}  // namespace dramlens::report
