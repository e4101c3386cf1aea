// Which of the launches that pass the filters are profiled: --launch-skip, --launch-count, --delay, cudaProfilerStart.
#pragma once

#include <algorithm>
#include <chrono>

#include "config/options/settings.h"

namespace dramlens::record {

class Selection {
 public:
  using Clock = std::chrono::steady_clock;

  Selection(const config::Settings& settings, Clock::time_point start)
      : m_settings(settings), m_begin(start + span(settings.delay_s)), m_switched_on(settings.profile_from_start) {}

  // As in ncu, the program's switch counts only when the user asked for it.
  void set_switch(bool on) { m_switched_on = on || m_settings.profile_from_start; }

  // For a kernel or a graph. Counts it.
  bool take_launch() {
    m_was_asked = true;
    return is_open() && !is_exhausted() && m_seen++ >= m_settings.launch_skip;
  }

  // Copies and memsets are profiled between the chosen launches, unless kernels were chosen by name.
  bool takes_transfers() {
    return !m_settings.kernel_name && is_open() && m_seen >= m_settings.launch_skip && !is_exhausted();
  }

  // Whether any kernel or graph has got this far.
  bool was_asked() const { return m_was_asked; }

  bool is_exhausted() const {
    return m_settings.launch_count && m_seen - std::min(m_seen, m_settings.launch_skip) >= *m_settings.launch_count;
  }

  // When --duration is over.
  Clock::time_point end() const {
    return m_settings.duration_s ? m_begin + span(*m_settings.duration_s) : Clock::time_point::max();
  }
  // Nothing further is profiled.
  void close() { m_is_closed = true; }

 private:
  static Clock::duration span(double seconds) {
    return std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
  }

  bool is_open() {
    if (!m_has_begun) m_has_begun = Clock::now() >= m_begin;
    return m_has_begun && m_switched_on && !m_is_closed;
  }

  const config::Settings& m_settings;
  Clock::time_point m_begin;
  bool m_has_begun = false;
  bool m_was_asked = false;
  bool m_is_closed = false;
  bool m_switched_on;
  uint64_t m_seen = 0;
};

}  // namespace dramlens::record
