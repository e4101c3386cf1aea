#pragma once

#include <cstdint>
#include <vector>

#include "collectors/cuda/cuda_handles.h"

namespace dramlens::collectors {

using Words = std::vector<uint32_t>;

// All different and none zero, so that a lost or misplaced word shows.
inline Words distinct_words(size_t count) {
  Words words(count);
  for (size_t i = 0; i < count; ++i) words[i] = static_cast<uint32_t>(i + 1) * 2654435761U;
  return words;
}

// An array on the GPU whose context is current.
class WordArray {
 public:
  explicit WordArray(const Words& words) : m_count(words.size()), m_memory(bytes()) {
    check(driver().cuMemcpyHtoD(m_memory.get(), words.data(), bytes()));
    check(driver().cuCtxSynchronize());  // a copy from pageable memory may return before it has arrived
  }

  [[nodiscard]] Words download() const {
    Words words(m_count);
    check(driver().cuMemcpyDtoH(words.data(), m_memory.get(), bytes()));
    return words;
  }

  [[nodiscard]] CUdeviceptr address() const { return m_memory.get(); }
  [[nodiscard]] size_t bytes() const { return m_count * sizeof(uint32_t); }

 private:
  size_t m_count;
  DeviceMemory m_memory;
};

}  // namespace dramlens::collectors
