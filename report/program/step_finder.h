// Finds the stretch of work that a program repeats.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace dramlens::report {

struct StepOperation {
  uint64_t kind = 0;  // equal for the same work in different steps, also if its size drifts
  bool is_in_optimizer = false;
  bool is_graph = false;
};

struct FoundSteps {
  struct Stretch {
    size_t first = 0;
    size_t end = 0;  // where the next step begins
  };

  std::string found_by;         // optimizer, graph or period
  std::vector<Stretch> steady;  // the steps that are alike; each begins with the same kind of operation
  size_t count = 0;             // of all steps, steady or not
};

// The operations are in the order of their calls. Nothing unless steady steps hold a good part of them.
std::optional<FoundSteps> find_steps(std::span<const StepOperation> operations);

}  // namespace dramlens::report
