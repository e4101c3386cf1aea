// The two ways in which a call on the fake GPU goes wrong.
#pragma once

#include <cuda.h>

#include <cstdio>
#include <cstdlib>
#include <string>

namespace fake {

// For what would hang, crash or corrupt a program on a real GPU. An error code could be ignored.
[[noreturn]] inline void fail(const std::string& what) {
  std::fprintf(stderr, "fake GPU: %s\n", what.c_str());
  std::abort();
}

// Becomes the result of the driver call that is under way.
struct Refusal {
  CUresult result;
};

inline void require(bool condition, CUresult otherwise = CUDA_ERROR_INVALID_VALUE) {
  if (!condition) throw Refusal{otherwise};
}

}  // namespace fake
