// What the fake driver needs to know of a cubin that nvcc built.
#pragma once

#include <set>
#include <string>
#include <vector>

namespace fake {

struct Cubin {
  struct Variable {
    std::string name;
    size_t bytes;
    std::string initial_value;  // empty for zeros
    bool is_managed;
  };

  std::string image;
  std::set<std::string> functions;
  std::vector<Variable> variables;
};

Cubin read_cubin(const void* image);

}  // namespace fake
