// What surrounds the body of a CUPTI function that uses the machine: the lock, and errors as results.
#pragma once

#include <cupti_result.h>

#include <functional>

namespace fake {

struct CuptiRefusal {
  CUptiResult result;
};

inline void require(bool condition, CUptiResult otherwise) {
  if (!condition) throw CuptiRefusal{otherwise};
}

CUptiResult cupti_call(const std::function<void()>& body);

}  // namespace fake
