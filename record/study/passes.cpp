#include "record/study/passes.h"

#include <algorithm>
#include <utility>

#include "base/never_destroy.h"
#include "base/signals_blocked.h"

namespace dramlens::record {

bool Passes::open() {
  if (m_source) return true;
  m_source = m_gpu.open_counters();
  m_current = 0;
  if (m_source) learn_kinds();
  return is_open();
}

void Passes::learn_kinds() {
  using namespace counter;
  const auto is_tagged_request = [](const std::string& name) {
    return tagged_reads.is(name) || tagged_writes.is(name);
  };
  const auto is_miss = [](const std::string& name) { return l2_read_misses.is(name) || far_hits.is(name); };
  m_kinds.clear();
  for (size_t pass = 0; pass < m_source->passes(); ++pass) {
    const auto& names = m_source->counters(pass);
    m_kinds.push_back({std::ranges::any_of(names, dramlens::patches_kernels),
                       std::ranges::any_of(names, counts_a_window), std::ranges::any_of(names, is_tagged_request),
                       std::ranges::any_of(names, is_miss), std::ranges::all_of(names, counts_in_sms),
                       m_source->is_part_of_group(pass)});
  }
}

void Passes::close() {
  stop();
  await_delivery();
  m_source.reset();
  m_current = 0;
}

void Passes::abandon() {
  if (m_delivery.valid()) m_delivery.wait();
  set_timing_paused(false);
  never_destroy(std::move(m_source));
  m_running = false;
  m_readers.clear();
}

void Passes::set_timing_paused(bool paused) {
  if (std::exchange(m_timing_paused, paused) != paused) m_gpu.pause_timing(paused);
}

void Passes::widen() {
  stop();
  await_delivery();
  m_source->widen();
  m_current = 0;
}

void Passes::start(size_t expected) {
  m_source->start(expected);
  m_running = true;
  m_started = Clock::now();
  set_timing_paused(patches_kernels(m_current));
}

void Passes::await_delivery() {
  if (m_delivery.valid()) m_delivery.get();
}

void Passes::stop() {
  if (!std::exchange(m_running, false)) return;
  await_delivery();
  auto deliver = [readers = std::exchange(m_readers, {}), evaluate = m_source->stop()] {
    const PassResult result = evaluate();
    for (size_t range = 0; range < std::min(readers.size(), result.ranges()); ++range) {
      if (readers[range]) readers[range](result[range]);
    }
  };
  set_timing_paused(false);
  m_current = (m_current + 1) % count();
  if (count() == 1) {
    const SignalsBlocked quiet;
    m_delivery = std::async(std::launch::async, std::move(deliver));
  } else {
    deliver();
  }
}

void Passes::go_to(size_t pass, size_t ranges, size_t expected) {
  while (!is_at(pass, std::min(ranges, m_source->capacity()))) {
    stop();
    if ((pass + 1) % count() == m_current && has_spare_turn()) {
      m_source->take_spare_turn();
      m_current = pass;
    }
    for (; m_current != pass; m_current = (m_current + 1) % count()) m_source->skip();
    start(expected);
  }
}

void Passes::pop(Reader reader) {
  m_source->pop();
  m_readers.push_back(std::move(reader));
}

}  // namespace dramlens::record
