#include "report/program/program.h"

#include <fmt/format.h>

#include <filesystem>

namespace dramlens::report {

const char* to_string(Phase phase) {
  constexpr std::array names{"", "forward", "backward", "optimizer"};
  return names.at(static_cast<size_t>(phase));
}

const char* to_string(ScopeView view) {
  constexpr std::array names{"line", "function", "module", "operator", "nvtx"};
  return names.at(static_cast<size_t>(view));
}

std::string Frame::file_and_line() const {
  return fmt::format("{}:{}", std::filesystem::path(file).filename().string(), line);
}

void Sums::add(const Sums& more) {
  launches += more.launches;
  total_ns += more.total_ns;
  bytes += more.bytes;
  estimated_bytes += more.estimated_bytes;
  entries.insert(more.entries.begin(), more.entries.end());
}

std::string fold_layers(const std::string& name) {
  constexpr const char* digits = "0123456789";
  std::string folded = name;
  for (size_t start = 0; (start = folded.find_first_of(digits, start)) != std::string::npos;) {
    const size_t end = std::min(folded.find_first_not_of(digits, start), folded.size());
    const char before = start != 0 ? folded[start - 1] : ' ';
    const char after = end != folded.size() ? folded[end] : ' ';
    // The parts of a plain Sequential are unlike each other, so a leading number stays.
    const bool is_index = before == '.' && (after == '.' || after == ' ');
    if (is_index) folded.replace(start, end - start, "*");
    start = is_index ? start + 1 : end;
  }
  return folded;
}

}  // namespace dramlens::report
