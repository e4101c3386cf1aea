#include "record/program/routine.h"

#include <algorithm>
#include <span>

namespace dramlens::record {
namespace {

using Operation = Routine::Operation;

constexpr size_t longest_history = size_t{1} << 17U;
// A short loop that goes on for longer is taken to be part of no step, and is not kept.
constexpr size_t longest_inner_loop = longest_history / 8;
constexpr size_t steps_of_evidence = 3;
// Switching the timing on and off takes 0.3 ms.
constexpr size_t shortest_lap = 64;
// Timing and placing a launch takes some 20 us, which a slower program does not feel.
constexpr auto longest_launch_interval = std::chrono::milliseconds(1);

bool is_alike(const Operation& a, const Operation& b) {
  return a.code == b.code && a.where.scope == b.where.scope && a.nvtx == b.nvtx;
}

struct Repetition {
  size_t period = 0;
  size_t length = 0;
};

// The longest end of `history` that has at least `least` operations and repeats often enough, if any.
Repetition repeating_end(std::span<const Operation> history, size_t least) {
  const auto from_end = [&](size_t i) -> const Operation& { return history[history.size() - 1 - i]; };
  // For each length, the longest beginning that is also its end, reading backwards.
  std::vector<uint32_t> border(history.size());
  Repetition found;
  for (size_t i = 1; i < history.size(); ++i) {
    uint32_t matched = border[i - 1];
    while (matched != 0 && !is_alike(from_end(i), from_end(matched))) matched = border[matched - 1];
    border[i] = matched + (is_alike(from_end(i), from_end(matched)) ? 1 : 0);
    const size_t length = i + 1;
    if (length >= least && length >= steps_of_evidence * (length - border[i])) found = {length - border[i], length};
  }
  return found;
}

// Backward work finds its lines through the forward operators, and so those must be watched until it comes.
bool awaits_backward_work(std::span<const Operation> step) {
  return std::ranges::any_of(step, [](const Operation& each) { return each.where.is_differentiable; }) &&
         std::ranges::none_of(step, [](const Operation& each) { return each.where.is_backward; });
}

}  // namespace

void Routine::remember(const Operation& operation) {
  if (m_history.size() == longest_history) m_history.erase(m_history.begin(), m_history.begin() + longest_history / 4);
  m_history.push_back(operation);
}

bool Routine::observe(const Operation& operation) {
  remember(operation);
  return ++m_since_look >= std::max(shortest_lap, m_history.size() / 8);
}

void Routine::look_later(std::chrono::steady_clock::time_point now) {
  m_last_look = now;
  m_since_look = 0;
}

void Routine::look_for_step(std::chrono::steady_clock::time_point now) {
  const auto interval = (now - m_last_look) / m_since_look;
  look_later(now);
  if (interval >= longest_launch_interval) return;
  const auto [period, length] = repeating_end(m_history, m_least_evidence);
  if (period < shortest_step && length >= longest_inner_loop) m_history.clear();
  if (period < shortest_step || awaits_backward_work(std::span(m_history).last(period))) return;
  const std::span<const Operation> lap = std::span(m_history).last((shortest_lap + period - 1) / period * period);
  m_lap.assign(lap.begin(), lap.end());
  m_position = 0;
  m_laps = 0;
}

std::optional<Routine::Foretold> Routine::foretell(const Operation& operation) {
  Operation& expected = m_lap[m_position];
  // Backward work has its frames and ranges from operators that are no longer watched.
  const uint64_t fingerprint = operation.where.fingerprint;
  const bool is_in_place =
      expected.where.is_backward ||
      (operation.nvtx == expected.nvtx && (fingerprint == 0 || fingerprint == expected.where.fingerprint));
  if (operation.code != expected.code || !is_in_place) {
    forget();
    return std::nullopt;
  }
  // Early on, so that a short run shows how long an untimed step takes.
  const bool is_timed = m_laps % laps_between_timed == laps_between_timed / 4;
  if (is_timed) expected.shape = operation.shape;
  remember(expected);
  if (++m_position == m_lap.size()) {
    m_position = 0;
    ++m_laps;
  }
  return Foretold{expected.where.scope, expected.nvtx, is_timed, expected.shape};
}

// Part of a step is badly placed each time, so a routine that keeps breaking needs more and more evidence.
void Routine::forget() {
  if (is_known() && m_laps * m_lap.size() < 16 * m_least_evidence)
    m_least_evidence = std::min(2 * m_least_evidence, longest_history / 2);
  m_lap.clear();
}

}  // namespace dramlens::record
