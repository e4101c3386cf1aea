// The SMs of a GPU, as one running kernel uses them. Its loads and stores pass through L2 and are counted.
#pragma once

#include <cuda.h>

#include <cstdint>
#include <span>
#include <string>

namespace fake {

// Thrown at a touch of memory that is not allocated, or not this context's to use.
struct IllegalAddress {
  CUdeviceptr address;
};

class Sms {
 public:
  struct Setting {
    CUcontext context;
    CUmodule module = nullptr;
    unsigned blocks_in_x = 1;
    CUaccessPolicyWindow window{};
    bool counts_threads_bytes = false;
    int64_t running_ns = 0;
  };

  explicit Sms(const Setting& setting) : m_setting(setting) {}

  // The words must lie in one allocation or mapping.
  template <class Word>
  std::span<const Word> load(CUdeviceptr address, uint64_t count = 1) {
    return {reinterpret_cast<const Word*>(access(address, count * sizeof(Word), false)), count};
  }
  template <class Word>
  std::span<Word> store(CUdeviceptr address, uint64_t count = 1) {
    return {reinterpret_cast<Word*>(access(address, count * sizeof(Word), true)), count};
  }
  // Uncounted, so that a kernel's figures do not depend on how long it waited.
  uint32_t poll(CUdeviceptr address) const;

  CUdeviceptr variable(const std::string& name) const;
  unsigned blocks_in_x() const { return m_setting.blocks_in_x; }
  int64_t running_ns() const { return m_setting.running_ns; }

 private:
  std::byte* access(CUdeviceptr address, uint64_t bytes, bool is_store);

  Setting m_setting;
};

}  // namespace fake
