// Tells the program's threads from those that the driver, CUPTI and dramlens start.
#pragma once

#include <optional>
#include <set>
#include <string>

namespace dramlens::record {

class ProgramThreads {
 public:
  // Some of CUPTI's threads have no name of their own. They appear within cuInit, or while a context is made.
  void tools_may_start_threads();
  void tools_have_started_threads();

  // Besides the calling one. True if that cannot be told.
  bool has_others() const;

 private:
  std::optional<std::set<std::string>> m_before;
  std::set<std::string> m_of_tools;
};

}  // namespace dramlens::record
