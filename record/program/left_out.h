// What the filters have left out, for the message about a filter that matched nothing.
#pragma once

#include <set>
#include <string>

namespace dramlens::record {

class LeftOut {
 public:
  void note_kernel(const std::string& name) { note(m_kernels, name); }
  // Empty for a launch outside all ranges.
  void note_nvtx_path(const std::string& path) { note(m_paths, path.empty() ? "(no range)" : path); }

  // Empty if nothing was left out.
  std::string describe() const;

 private:
  static void note(std::set<std::string>& names, const std::string& name);

  std::set<std::string> m_kernels;
  std::set<std::string> m_paths;
};

}  // namespace dramlens::record
