// Memory that the program maps itself, on the first GPU.
#pragma once

#include <deque>

#include "tests/inject/programs/support/handles.h"

namespace programs {

// At least `bytes`, in adjacent parts that are each a physical allocation of their own.
class Mapping {
 public:
  explicit Mapping(uint64_t bytes, uint64_t parts = 1);
  ~Mapping();
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;

  operator CUdeviceptr() const { return m_address; }
  CUmemGenericAllocationHandle first_part() const { return m_parts.front(); }
  void grant(int device, CUmemAccess_flags access) const;

 private:
  uint64_t m_bytes = 0;
  CUdeviceptr m_address = 0;
  std::deque<Owned<CUmemGenericAllocationHandle, cuMemRelease>> m_parts;
};

}  // namespace programs
