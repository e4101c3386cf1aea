#include "collectors/cuda/stopwatches.h"

#include <chrono>

namespace dramlens::collectors {

std::optional<Stopwatches::Watch> Stopwatches::start(CUstream stream) {
  if (const std::lock_guard lock(m_mutex); m_running.size() >= max_running) return std::nullopt;
  if (!m_idle_stream) m_idle_stream.emplace();
  Watch watch;
  watch.anchor_unix_ns = std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
  check(driver().cuEventRecord(watch.anchor.get(), m_idle_stream->get()));
  // The query sends it to the GPU, should the driver be holding it back.
  driver().cuEventQuery(watch.anchor.get());
  check(driver().cuEventRecord(watch.start.get(), stream));
  return watch;
}

void Stopwatches::stop(Watch watch, CUstream stream, const record::LaunchTimes::Call& call) {
  if (driver().cuEventRecord(watch.end.get(), stream) != CUDA_SUCCESS) return;
  watch.call = call;
  const std::lock_guard lock(m_mutex);
  m_running.push_back(std::move(watch));
}

bool Stopwatches::is_any_running() {
  const std::lock_guard lock(m_mutex);
  return !m_running.empty();
}

void Stopwatches::collect() {
  const std::lock_guard lock(m_mutex);
  m_running.remove_if([this](const Watch& watch) {
    float to_start_ms = 0;
    float length_ms = 0;
    CUresult result = driver().cuEventElapsedTime(&length_ms, watch.start.get(), watch.end.get());
    if (result == CUDA_SUCCESS)
      result = driver().cuEventElapsedTime(&to_start_ms, watch.anchor.get(), watch.start.get());
    if (result != CUDA_SUCCESS) return result != CUDA_ERROR_NOT_READY;
    const int64_t start_ns = watch.anchor_unix_ns + static_cast<int64_t>(1e6 * to_start_ms);
    m_times.time_whole(watch.call, m_device, start_ns, start_ns + static_cast<int64_t>(1e6 * length_ms));
    return true;
  });
}

void Stopwatches::context_was_destroyed() {
  const std::lock_guard lock(m_mutex);
  if (m_idle_stream) m_idle_stream->forget();
  for (Watch& watch : m_running) {
    for (Event* event : {&watch.anchor, &watch.start, &watch.end}) event->forget();
  }
  m_running.clear();
}

}  // namespace dramlens::collectors
