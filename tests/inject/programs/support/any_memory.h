// An array of usual_words in any kind of memory that a kernel of the current context can write.
#pragma once

#include <optional>

#include "tests/inject/programs/support/mapping.h"
#include "tests/inject/programs/support/words.h"

namespace programs {

class AnyMemory {
 public:
  enum class Kind { plain, pitched, pooled, managed, host, mapped };

  // `stream` must be idle again before this is destroyed. Mappings are on the first GPU.
  AnyMemory(Kind kind, CUstream stream) {
    constexpr size_t row_bytes = 1000;
    size_t pitch = 0;
    switch (kind) {
      case Kind::plain: check(cuMemAlloc(m_owned.out(), usual_bytes)); break;
      case Kind::pitched:
        check(cuMemAllocPitch(m_owned.out(), &pitch, row_bytes, usual_bytes / row_bytes + 1, 4));
        break;
      case Kind::pooled: check(cuMemAllocAsync(&m_pooled, usual_bytes, stream)); break;
      case Kind::managed: check(cuMemAllocManaged(m_owned.out(), usual_bytes, CU_MEM_ATTACH_GLOBAL)); break;
      case Kind::host: m_host.emplace(); break;
      case Kind::mapped: m_mapping.emplace(usual_bytes); break;
    }
  }
  ~AnyMemory() {
    if (m_pooled != 0) check(cuMemFreeAsync(m_pooled, nullptr));
  }
  AnyMemory(const AnyMemory&) = delete;
  AnyMemory& operator=(const AnyMemory&) = delete;

  CUdeviceptr address() const {
    if (m_host) return m_host->address();
    if (m_mapping) return *m_mapping;
    return m_pooled != 0 ? m_pooled : static_cast<CUdeviceptr>(m_owned);
  }

 private:
  DeviceMemory m_owned;
  CUdeviceptr m_pooled = 0;
  std::optional<HostWords> m_host;
  std::optional<Mapping> m_mapping;
};

}  // namespace programs
