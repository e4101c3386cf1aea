// Risky GPU work runs in a second copy of the command, so that a hang or a crash there is a result and not the end.
#pragma once

#include <chrono>
#include <map>
#include <string>
#include <vector>

namespace dramlens::doctor {

struct ChildResult {
  std::string output;   // stdout and stderr together
  std::string problem;  // empty if it exited with 0
};

// The child gets this environment without dramlens's own settings and injection, plus `variables`.
ChildResult run_with_deadline(const std::vector<std::string>& command,
                              const std::map<std::string, std::string>& variables, std::chrono::seconds limit);

}  // namespace dramlens::doctor
