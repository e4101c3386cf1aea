// Finds things in a Report. What is absent throws, and so fails the test.
#pragma once

#include <algorithm>
#include <stdexcept>

#include "report/analysis/analyze.h"

namespace dramlens::report {

inline double bytes_of(const Figure& figure) {
  if (!figure.value) throw std::runtime_error("the figure is absent: " + figure.missing);
  return *figure.value;
}

// During the kernel and after it.
inline double all_written(const KernelReport& kernel) {
  return bytes_of(kernel.cold.dram_write) + bytes_of(kernel.deferred_write);
}

// By the id that JSON gives the cause; 0 if it has no line.
inline double line_bytes(const std::vector<LedgerLine>& lines, std::string_view id) {
  const auto words = std::ranges::find(all_causes(), id, &CauseWords::id);
  if (words == all_causes().end()) throw std::runtime_error("no cause has the id " + std::string(id));
  const auto line = std::ranges::find(lines, words->cause, &LedgerLine::cause);
  return line != lines.end() ? line->bytes : 0;
}

inline const KernelReport& only_kernel(const Report& report, const std::string& name) {
  if (std::ranges::count(report.kernels, name, &KernelReport::name) != 1) {
    throw std::runtime_error("the report should have one entry for " + name);
  }
  return *std::ranges::find(report.kernels, name, &KernelReport::name);
}

// For findings and notices.
template <class Item>
bool has_id(const std::vector<Item>& items, std::string_view id) {
  return std::ranges::count(items, id, &Item::id) > 0;
}

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

}  // namespace dramlens::report
