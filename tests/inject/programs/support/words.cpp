#include "tests/inject/programs/support/words.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <cstring>
#include <vector>

namespace programs {

void set_words(CUdeviceptr address, unsigned value, uint64_t count) {
  check(cuMemsetD32(address, value, count));
  check(cuStreamSynchronize(nullptr));
}

void print_words(const char* label, CUdeviceptr address, uint64_t count) {
  std::vector<unsigned> words(count);
  check(cuCtxSynchronize());
  check(cuMemcpy(reinterpret_cast<CUdeviceptr>(words.data()), address, count * sizeof(unsigned)));
  const auto [lowest, highest] = std::ranges::minmax(words);
  lowest == highest ? std::printf("%s: %u\n", label, lowest) : std::printf("%s: %u to %u\n", label, lowest, highest);
}

Words::Words(unsigned value, uint64_t count) {
  check(cuMemAlloc(out(), count * sizeof(unsigned)));
  set_words(*this, value, count);
}

HostWords::HostWords(uint64_t count) {
  check(cuMemHostAlloc(out(), count * sizeof(unsigned), CU_MEMHOSTALLOC_DEVICEMAP | CU_MEMHOSTALLOC_PORTABLE));
  std::memset(*this, 0, count * sizeof(unsigned));
}

void Flag::raise() const {
  std::atomic_ref(*reinterpret_cast<unsigned*>(address())).store(1);
}

Description::Description(CUdeviceptr data, uint64_t count) {
  check(cuMemAlloc(out(), 2 * sizeof(uint64_t)));
  change(data, count);
}

void Description::change(CUdeviceptr data, uint64_t count) const {
  const std::array<uint64_t, 2> address_and_count{data, count};
  check(cuMemcpyHtoD(*this, address_and_count.data(), sizeof(address_and_count)));
}

}  // namespace programs
