// Where in the program a CUDA call was made.
#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace dramlens::record {

// Cheap to take. Names are looked up only when asked for.
struct CallStack {
  std::array<uintptr_t, 24> frames{};  // innermost first, then zeros

  static CallStack here();
};

// The innermost functions outside CUDA and dramlens: "fill < main (app)". One thread at a time.
std::string describe_call_site(const CallStack& stack);

}  // namespace dramlens::record
