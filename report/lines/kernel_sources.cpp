#include "report/lines/kernel_sources.h"

#include <climits>

#include "report/program/sources.h"

namespace dramlens::report {
namespace {

// The lines that move bytes, with those around them and short stretches between them.
LineNumbers lines_to_show(const Patched& patched) {
  constexpr int around = 3;
  constexpr int longest_gap = 30;
  LineNumbers busy;
  for (const KernelLine& line : patched.lines) {
    if (line.line > 0 && line.line < INT_MAX - longest_gap) busy[line.file].insert(line.line);
  }
  LineNumbers shown;
  for (const auto& [file, numbers] : busy) {
    int last = -longest_gap;
    for (const int number : numbers) {
      const int first = number - longest_gap <= last ? last : number - around;
      for (int each = std::max(first, 1); each <= number + around; ++each) shown[file].insert(each);
      last = number;
    }
  }
  return shown;
}

}  // namespace

void add_kernel_sources(std::vector<KernelReport>& kernels, int64_t start_unix_ns,
                        const std::filesystem::path& run_folder) {
  LineNumbers all;
  for (const KernelReport& kernel : kernels) {
    if (!kernel.patched) continue;
    for (auto& [file, numbers] : lines_to_show(*kernel.patched)) all[file].merge(numbers);
  }
  if (all.empty()) return;
  Sources sources = read_sources(all, start_unix_ns, run_folder);
  for (KernelReport& kernel : kernels) {
    if (!kernel.patched) continue;
    for (const auto& [file, numbers] : lines_to_show(*kernel.patched)) {
      const std::map<int, std::string>& texts = sources[file];
      for (const int number : numbers) {
        if (texts.contains(number)) kernel.patched->sources[file][number] = texts.at(number);
      }
    }
  }
}

}  // namespace dramlens::report
