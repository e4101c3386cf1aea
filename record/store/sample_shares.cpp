#include "record/store/sample_shares.h"

#include <algorithm>
#include <array>
#include <utility>

namespace dramlens::record {
namespace {

constexpr size_t max_waiting = 1'000'000;

}  // namespace

SampleShares::SampleShares(Recorder& recorder, Id device, int64_t start_unix_ns, std::vector<std::string> metrics)
    : m_recorder(recorder), m_device(device), m_start_unix_ns(start_unix_ns), m_metrics(std::move(metrics)) {}

void SampleShares::add_samples(std::span<const TrafficSample> samples) {
  const std::lock_guard lock(m_mutex);
  for (const TrafficSample& sample : samples) {
    const int64_t start_ns = sample.start_unix_ns - m_start_unix_ns;
    m_recorder.add_sampled({.device = m_device,
                            .start_ns = start_ns,
                            .sampled = true,
                            .dram_read = sample.dram_read,
                            .dram_write = sample.dram_write,
                            .pcie_read = sample.pcie_read,
                            .pcie_write = sample.pcie_write});
    // One that is out of order counts towards the run, but cannot be matched to launches.
    if (!m_samples.empty() && start_ns < m_samples.back().start_ns) continue;
    m_samples.push_back({start_ns, sample.end_unix_ns - m_start_unix_ns, sample.dram_read, sample.dram_write});
    if (m_samples.size() > max_samples) m_samples.pop_front();
  }
}

void SampleShares::add_work(const Launch& work) {
  const std::lock_guard lock(m_mutex);
  if (work.duration_ns > 0 && m_waiting.size() < max_waiting) m_waiting.push_back(work);
}

template <class Visit>
void SampleShares::for_each_overlap(const Launch& work, Visit&& visit) {
  const int64_t end_ns = work.start_ns + work.duration_ns;
  auto sample = std::ranges::upper_bound(m_samples, work.start_ns, {}, &Sample::end_ns);
  for (; sample != m_samples.end() && sample->start_ns < end_ns; ++sample) {
    visit(*sample, static_cast<float>(std::min(end_ns, sample->end_ns) - std::max(work.start_ns, sample->start_ns)));
  }
}

void SampleShares::record(const Launch& work) {
  std::array<double, 2> bytes{};
  double covered_ns = 0;
  double busy_ns = 0;
  int64_t longest_sample_ns = 0;
  for_each_overlap(work, [&](const Sample& sample, double overlap_ns) {
    if (overlap_ns <= 0) return;
    bytes[0] += sample.dram_read * overlap_ns / sample.busy_ns;
    bytes[1] += sample.dram_write * overlap_ns / sample.busy_ns;
    covered_ns += overlap_ns;
    busy_ns += sample.busy_ns;
    longest_sample_ns = std::max(longest_sample_ns, sample.end_ns - sample.start_ns);
  });
  if (covered_ns < 0.98 * static_cast<double>(work.duration_ns)) {
    const bool is_in_a_gap = !m_samples.empty() && work.start_ns > m_samples.front().start_ns &&
                             work.start_ns + work.duration_ns < m_samples.back().end_ns;
    if (is_in_a_gap) {
      m_recorder.notice("samples-lost",
                        "some launches fell in a gap between samples, and count as the mean of their kernel's others. "
                        "A longer --sample-interval may help.");
    }
    return;
  }
  const bool had_them_to_itself = work.duration_ns >= longest_sample_ns && covered_ns >= 0.9 * busy_ns;
  m_recorder.measure(m_recorder.band(work.shape, Method::sampled, 0),
                     had_them_to_itself ? Role::live : Role::overlapped, 0, {m_metrics, bytes});
  m_recorder.credit(work.shape, work.sequence, 1, {m_metrics, bytes}, false);
}

void SampleShares::end_round(bool is_last) {
  std::unique_lock lock(m_mutex);
  const std::vector<Launch> ready = std::exchange(m_weighed, {});
  const int64_t sampled_until_ns = m_samples.empty() ? 0 : m_samples.back().end_ns;
  std::erase_if(m_waiting, [&](const Launch& work) {
    if (!is_last && work.start_ns + work.duration_ns > sampled_until_ns) return false;
    for_each_overlap(work, [](Sample& sample, float overlap_ns) { sample.busy_ns += overlap_ns; });
    if (work.shape != 0) m_weighed.push_back(work);
    return true;
  });
  for (const Launch& work : ready) record(work);
  if (!is_last) return;
  for (const Launch& work : std::exchange(m_weighed, {})) record(work);
}

}  // namespace dramlens::record
