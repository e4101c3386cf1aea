// Takes a GPU's counters through their passes, and hands each range's reading to whoever asked for it.
#pragma once

#include <chrono>
#include <future>

#include "record/study/gpu.h"

namespace dramlens::record {

using Clock = std::chrono::steady_clock;

// Below this many bytes, noise decides how often a kernel is repeated.
constexpr double small_traffic = 1e6;

// Whatever starts, stops, pushes or pops needs an idle GPU.
class Passes {
 public:
  // Called in the order of the ranges, after the pass has stopped. With a single pass that is on another thread.
  using Reader = std::function<void(const Reading&)>;

  explicit Passes(Gpu& gpu) : m_gpu(gpu) {}

  // Takes the counters unless they are held. False if a shared GPU's turn did not come.
  bool open();
  // Delivers what was counted and gives the counters back.
  void close();
  // Gives up without a call that could wait for the GPU.
  void abandon();
  bool is_open() const { return m_source != nullptr; }

  // These hold from the first open() on.
  size_t count() const { return m_kinds.size(); }
  bool patches_kernels(size_t pass) const { return m_kinds[pass].patched; }
  bool counts_windows(size_t pass) const { return m_kinds[pass].tagged; }
  bool counts_requests_in_windows(size_t pass) const { return m_kinds[pass].tagged_requests; }
  bool counts_misses(size_t pass) const { return m_kinds[pass].misses; }
  bool counts_only_in_sms(size_t pass) const { return m_kinds[pass].only_sms; }
  bool is_part_of_group(size_t pass) const { return m_kinds[pass].grouped; }

  // The running pass, or else the next to start.
  size_t current() const { return m_current; }
  bool is_running() const { return m_running; }
  size_t capacity() const { return m_running ? m_source->capacity() : 1; }
  // Ranges left in the running pass.
  size_t room() const { return m_running ? m_source->capacity() - m_readers.size() : 0; }
  bool is_at(size_t pass, size_t ranges) const { return m_current == pass && room() >= ranges; }
  bool has_spare_turn() const { return m_source->has_spare_turn(); }
  bool has_unread() const { return !m_readers.empty(); }
  Clock::time_point started() const { return m_started; }

  // Stops and skips passes until `pass` runs with room for that many ranges.
  // One that it starts is sized for `expected`.
  void go_to(size_t pass, size_t ranges, size_t expected = 0);
  // Stops, and gives later passes room for many more ranges.
  void widen();
  bool is_wide() const { return m_source && m_source->is_wide(); }
  void stop();
  void push() { m_source->push(); }
  void pop(Reader reader);

 private:
  struct Kind {
    bool patched;
    bool tagged;
    bool tagged_requests;
    bool misses;
    bool only_sms;
    bool grouped;
  };

  void start(size_t expected);
  void learn_kinds();
  void set_timing_paused(bool paused);
  void await_delivery();

  Gpu& m_gpu;
  HeldCounters m_source;
  std::vector<Kind> m_kinds;
  size_t m_current = 0;
  bool m_running = false;
  bool m_timing_paused = false;
  Clock::time_point m_started;
  std::vector<Reader> m_readers;
  std::future<void> m_delivery;
};

}  // namespace dramlens::record
