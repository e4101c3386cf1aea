#include <algorithm>
#include <chrono>

#include "collectors/cuda/primary_context.h"
#include "collectors/machine/gpu_access.h"
#include "collectors/machine/word_array.h"

namespace dramlens::collectors {
namespace {

constexpr size_t large_copy_words = size_t{8} << 20;

// The best of three batches. Their length follows the first copy's time, since one on a sick link can take 50 ms.
double nanoseconds_per_copy(const std::function<void()>& enqueue_copy, CUstream stream) {
  constexpr double batch_ns = 20e6;
  constexpr double longest_batch = 200;
  const auto time_batch = [&](int copies) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < copies; ++i) enqueue_copy();
    check(driver().cuStreamSynchronize(stream));
    return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count() / copies;
  };
  time_batch(1);  // sets up mappings and staging buffers
  const auto copies = static_cast<int>(std::clamp(batch_ns / time_batch(1), 1.0, longest_batch));
  return std::min({time_batch(copies), time_batch(copies), time_batch(copies)});
}

CopySpeed measure_direction(const PrimaryContext& from, const PrimaryContext& to, const Words& data) {
  CopySpeed speed;
  const CurrentContext at_target(to.get());
  const WordArray target{Words(data.size())};
  {
    const CurrentContext at_source(from.get());
    const WordArray source(data);
    const Stream stream;
    const auto time_copies = [&](size_t bytes) {
      const auto enqueue = [&] {
        check(
            driver().cuMemcpyPeerAsync(target.address(), to.get(), source.address(), from.get(), bytes, stream.get()));
      };
      return nanoseconds_per_copy(enqueue, stream.get());
    };
    speed.latency_ns = time_copies(sizeof(uint32_t));
    speed.bytes_per_second = static_cast<double>(source.bytes()) / time_copies(source.bytes()) * 1e9;
  }
  speed.intact = target.download() == data;
  return speed;
}

// It lasts as long as the contexts, which end with this process.
bool enable_access(const PrimaryContext& from, const PrimaryContext& to) {
  int possible = 0;
  check(driver().cuDeviceCanAccessPeer(&possible, from.device(), to.device()));
  if (possible == 0) return false;
  const CurrentContext current(from.get());
  check(driver().cuCtxEnablePeerAccess(to.get(), 0));
  return true;
}

}  // namespace

void measure_copies(int first, int second, const std::function<void(int, int, bool, const CopySpeed&)>& report) {
  const PrimaryContext one(first);
  const PrimaryContext other(second);
  const Words data = distinct_words(large_copy_words);
  report(first, second, false, measure_direction(one, other, data));
  report(second, first, false, measure_direction(other, one, data));
  const bool forward = enable_access(one, other);
  const bool backward = enable_access(other, one);
  if (forward) report(first, second, true, measure_direction(one, other, data));
  if (backward) report(second, first, true, measure_direction(other, one, data));
}

}  // namespace dramlens::collectors
