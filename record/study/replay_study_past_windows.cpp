// TMA, atomics, and accesses with an eviction policy of their own ignore windows. What a buffer contributes shows
// instead in the reads that go away when it is in L2 already, and in the sectors that change.
#include <algorithm>
#include <ranges>

#include "record/study/replay_study.h"

namespace dramlens::record {
namespace {

constexpr uint64_t max_prewarmed_parts = 8;

// As much as L2 keeps for certain, beside a running kernel and with a copy in each partition.
uint64_t prewarmed_bytes(const Device& device) {
  return device.l2_bytes / 4 / 4096 * 4096;
}

uint64_t extent_of(const std::vector<Window>& windows) {
  uint64_t bytes = 0;
  for (const Window& window : windows) bytes += window.bytes;
  return bytes;
}

}  // namespace

bool ReplayStudy::escapes_windows(const Target& target) const {
  if (target.windows.empty()) return false;
  const bool has_untagged = m_steps.size() == 1 && m_learnt->tagged.value_or(m_real.traffic) < 0.8 * m_real.traffic;
  return has_untagged || m_learnt->tma_users.contains(target.observation);
}

bool ReplayStudy::is_prewarming_due() const {
  const auto is_done = [](const std::deque<Trial>& trials) { return trials.empty(); };
  return !m_has_planned_prewarming && std::ranges::all_of(m_trials | std::views::drop(1), is_done) &&
         std::ranges::any_of(m_targets, [this](const Target& target) { return escapes_windows(target); });
}

// How much of a window is worth prewarming.
uint64_t ReplayStudy::prewarmed_reach(const Target& target, size_t window) const {
  if (window >= target.windows.size() || !escapes_windows(target)) return 0;
  const Window& own = target.windows[window];
  if (!m_learnt->tma_users.contains(target.observation) && !m_learnt->unread_windows.contains(own.id)) return 0;
  return std::min(
      {own.bytes, max_prewarmed_parts * prewarmed_bytes(m_gpu.device()), static_cast<uint64_t>(m_real.dram_read)});
}

void ReplayStudy::plan_prewarming() {
  m_has_planned_prewarming = true;
  m_steps.size() == 1 ? count_changes_of_kernel() : count_changes_of_nodes();
  m_changed_regions.run();
  for (size_t first = 0; first < m_steps.size(); first += steps_in_a_trial) {
    for (size_t window = 0; window < most_windows(); ++window) {
      Trial trial{Role::prewarmed, first, window};
      for (; ranges_of(trial, 0) != 0; trial.offset += prewarmed_bytes(m_gpu.device())) m_trials[0].push_back(trial);
    }
  }
}

void ReplayStudy::prewarm(const Window& window, uint64_t offset) {
  // A window is rounded to pages, and so may reach past its allocation.
  const uint64_t first = window.address + offset;
  const uint64_t last = std::min(first + prewarmed_bytes(m_gpu.device()), window.address + window.bytes);
  for (const AddressRange& stretch : m_before.history->allocated_in({first, last - first})) m_gpu.read_into_l2(stretch);
}

void ReplayStudy::count_changes_of_kernel() {
  run_steps();
  for (const Window& window : m_targets[0].windows) {
    const uint64_t changed = CopyList(m_gpu, m_before.history->part({window.address, window.bytes})).differing_bytes();
    m_recorder.set_window_changed_bytes(window.id, static_cast<double>(changed));
  }
}

// The snapshot is from before the whole graph, so each node's buffers are copied just before it runs.
void ReplayStudy::count_changes_of_nodes() {
  uint64_t room = 0;
  for (const Target& target : m_targets) room = std::max(room, escapes_windows(target) ? extent_of(target.windows) : 0);
  if (room == 0 || room > m_gpu.spare_bytes()) return;
  const std::unique_ptr<Block> scratch = m_gpu.allocate(room);
  for (size_t step = 0; step < m_steps.size(); ++step) {
    if (!escapes_windows(m_targets[step])) {
      m_steps[step].run(nullptr);
      continue;
    }
    std::vector<std::pair<Id, CopyList>> earlier;
    uint64_t next = scratch->address();
    for (const Window& window : m_targets[step].windows) {
      std::vector<MemoryCopy> copies = m_before.history->part({window.address, window.bytes});
      for (MemoryCopy& copy : copies) copy = {next + (copy.to - window.address), copy.to, copy.bytes};
      earlier.emplace_back(window.id, CopyList(m_gpu, copies)).second.run();
      next += window.bytes;
    }
    m_steps[step].run(nullptr);
    for (const auto& [window, copies] : earlier)
      m_recorder.set_window_changed_bytes(window, static_cast<double>(copies.differing_bytes()));
  }
  m_gpu.finish();
}

}  // namespace dramlens::record
