#include "collectors/cuda/stopwatches.h"

#include <chrono>

namespace dramlens::collectors {
namespace {

// Returns a time just after the GPU reached the event. An earlier one would cut the last samples off the timed work,
// while a later one loses only some of the launch's own delay.
int64_t record_at_known_time(const Event& event, const Stream& idle_stream) {
  using std::chrono::steady_clock;
  constexpr auto close_enough = std::chrono::microseconds(25);
  constexpr int most_tries = 4;
  for (int tries = 0; tries < most_tries; ++tries) {
    const auto deadline = steady_clock::now() + close_enough;
    check(driver().cuEventRecord(event.get(), idle_stream.get()));
    while (driver().cuEventQuery(event.get()) == CUDA_ERROR_NOT_READY && steady_clock::now() < deadline) continue;
    if (steady_clock::now() < deadline) break;
  }
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

}  // namespace

std::optional<Stopwatches::Watch> Stopwatches::start(CUstream stream) {
  if (const std::lock_guard lock(m_mutex); m_running.size() >= max_running) return std::nullopt;
  if (!m_idle_stream) m_idle_stream.emplace();
  Watch watch;
  watch.anchor_unix_ns = record_at_known_time(watch.anchor, *m_idle_stream);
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
