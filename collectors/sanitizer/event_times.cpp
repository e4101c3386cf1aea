#include "collectors/sanitizer/event_times.h"

#include <cmath>

#include "base/unix_time.h"

namespace dramlens::collectors {

std::optional<EventTimes::Pair> EventTimes::lend() {
  if (!m_anchor) {
    Anchor anchor;
    check(driver().cuEventRecord(anchor.event.get(), anchor.stream.get()));
    anchor.unix_ns = unix_now_ns();
    m_anchor = std::move(anchor);
  }
  const std::lock_guard lock(m_mutex);
  if (m_running.size() >= max_running) return std::nullopt;
  if (m_spare.empty()) return Pair();
  Pair pair = std::move(m_spare.back());
  m_spare.pop_back();
  return pair;
}

void EventTimes::take_back(Pair pair) {
  const std::lock_guard lock(m_mutex);
  m_running.push_back(std::move(pair));
}

bool EventTimes::is_any_running() {
  const std::lock_guard lock(m_mutex);
  return !m_running.empty();
}

std::vector<std::pair<Id, int64_t>> EventTimes::collect() {
  // One stream's long wait must not hide the others' times, nor cost a query for each launch behind it.
  std::vector<uint32_t> waiting_streams;
  std::vector<record::ActivityRecord> records;
  std::vector<std::pair<Id, int64_t>> times;
  std::deque<Pair> unfinished;
  if (!m_anchor) return times;
  std::unique_lock lock(m_mutex);
  for (Pair& pair : m_running) {
    float to_start_ms = 0;
    float length_ms = 0;
    CUresult result = CUDA_ERROR_NOT_READY;
    if (std::ranges::count(waiting_streams, pair.record.stream) == 0) {
      result = driver().cuEventElapsedTime(&length_ms, pair.start.get(), pair.end.get());
      if (result == CUDA_SUCCESS)
        result = driver().cuEventElapsedTime(&to_start_ms, m_anchor->event.get(), pair.start.get());
      if (result == CUDA_ERROR_NOT_READY) waiting_streams.push_back(pair.record.stream);
    }
    if (result == CUDA_SUCCESS) {
      pair.record.start_unix_ns = m_anchor->unix_ns + std::llround(1e6 * to_start_ms);
      pair.record.end_unix_ns = pair.record.start_unix_ns + std::llround(1e6 * length_ms);
      records.push_back(pair.record);
      times.emplace_back(pair.shape, pair.record.end_unix_ns - pair.record.start_unix_ns);
    }
    (result == CUDA_ERROR_NOT_READY ? unfinished : m_spare).push_back(std::move(pair));
  }
  m_running = std::move(unfinished);
  lock.unlock();
  m_times.consume(records);
  return times;
}

void EventTimes::context_was_destroyed() {
  const std::lock_guard lock(m_mutex);
  if (m_anchor) m_anchor->stream.forget();
  if (m_anchor) m_anchor->event.forget();
  for (std::deque<Pair>* pairs : {&m_running, &m_spare}) {
    for (Pair& pair : *pairs) {
      pair.start.forget();
      pair.end.forget();
    }
    pairs->clear();
  }
}

}  // namespace dramlens::collectors
