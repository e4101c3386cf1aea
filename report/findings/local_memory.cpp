#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/units.h"
#include "report/findings/findings.h"

namespace dramlens::report {

namespace {

// Whether a demangled signature takes a class by value.
bool takes_a_struct(std::string_view name) {
  constexpr std::array scalars{"bool",      "char",  "short",  "int",    "long",
                               "long long", "float", "double", "__half", "__nv_bfloat16"};
  if (!name.ends_with(')')) return false;
  int depth = 0;
  size_t end = name.size() - 1;
  for (size_t i = end; i-- > 0;) {
    const char c = name[i];
    if (depth == 0 && (c == ',' || c == '(')) {
      std::string_view type = name.substr(i + 1, end - i - 1);
      for (const std::string_view word : {" ", "unsigned ", "signed "}) {
        if (type.starts_with(word)) type.remove_prefix(word.size());
      }
      const size_t after_templates = type.rfind('>') + 1;
      const bool is_pointer = type.find_first_of("*&", after_templates) != std::string_view::npos;
      if (!type.empty() && !is_pointer && std::ranges::find(scalars, type) == scalars.end()) return true;
      if (c == '(') break;
      end = i;
    }
    depth += c == '>' || c == ')' ? 1 : c == '<' || c == '(' ? -1 : 0;
  }
  return false;
}

// Each thread fills its whole frame once and reads little of it back. Spills and private arrays are read in full.
bool copies_an_argument(const Subject& subject) {
  const KernelReport& entry = subject.entry;
  double frames = entry.local_bytes;
  for (size_t axis = 0; axis < 3; ++axis) frames *= static_cast<double>(entry.grid.at(axis)) * entry.block.at(axis);
  const double stored = subject.write(Cause::local_memory).value_or(0);
  const std::optional<double> loaded = subject.read(Cause::local_memory);
  return std::abs(stored - frames) < 0.1 * frames && loaded && *loaded < stored / 2 && takes_a_struct(entry.name);
}

}  // namespace

std::optional<Finding> rules::local_memory(const Subject& subject) {
  const auto counted = subject.read_and_written(Cause::local_memory);
  if (!subject.is_worth_telling(counted) || !subject.loaded() || !subject.stored()) return std::nullopt;
  const double local = *counted;
  const double global = *subject.loaded() + *subject.stored();
  if (local < global / 4) return std::nullopt;
  const double in_dram = std::clamp(subject.cold_read() + subject.cold_written() - global, 0.0, local);
  const uint32_t each = subject.entry.local_bytes;
  return Finding{
      "local-memory",
      fmt::format("Its threads move {} of local memory{}, against {} of global memory. About {} of it reaches DRAM.",
                  format_bytes(local), each != 0 ? fmt::format(" (each has {})", format_bytes(each)) : "",
                  format_bytes(global), format_bytes(in_dram)),
      copies_an_argument(subject) ? "Each thread probably copies a struct that is passed by value, because the kernel "
                                    "takes its address or changes it. Declare that parameter `const __grid_constant__`."
                                  : "Index private arrays only with constants, so that they stay in registers. If "
                                    "`nvcc -Xptxas -v` shows spills, "
                                    "allow more registers.",
      true, subject.over_the_run(in_dram)};
}

}  // namespace dramlens::report
