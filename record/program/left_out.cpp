#include "record/program/left_out.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace dramlens::record {
namespace {

constexpr size_t most_names = 8;

std::string listed(const std::set<std::string>& names) {
  return fmt::format("{}{}", fmt::join(names, ", "), names.size() == most_names ? ", and perhaps more" : "");
}

}  // namespace

void LeftOut::note(std::set<std::string>& names, const std::string& name) {
  if (names.size() < most_names) names.insert(name);
}

std::string LeftOut::describe() const {
  if (m_kernels.empty() && m_paths.empty()) return "";
  std::string text = "the filters matched no launch.";
  if (!m_kernels.empty()) text += fmt::format(" --kernel-name left out these kernels: {}.", listed(m_kernels));
  if (!m_paths.empty()) text += fmt::format(" The NVTX filters left out launches in: {}.", listed(m_paths));
  return text;
}

}  // namespace dramlens::record
