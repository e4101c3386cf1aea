// `cases NAME [NUMBER...]` runs one small, valid CUDA program, which prints its results.
#pragma once

#include <cstddef>
#include <cstdint>

namespace programs {

bool register_case(const char* name, void (*run)());

// The numbers after the name.
uint64_t argument(size_t index, uint64_t otherwise);
// The first of them, in every case that takes any.
inline uint64_t launches() {
  return argument(0, 1);
}

}  // namespace programs

#define CASE(name)                                                                                         \
  static void case_##name();                                                                               \
  [[maybe_unused]] static const bool name##_is_registered = ::programs::register_case(#name, case_##name); \
  static void case_##name()
