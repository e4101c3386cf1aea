// `--mode sample` on one GPU: a thread that decodes samples as they come.
#pragma once

#include <atomic>
#include <thread>

#include "collectors/cupti/pm_sampler.h"
#include "config/options/settings.h"
#include "record/store/sample_shares.h"

namespace dramlens::collectors {

class Sampling {
 public:
  // Throws a Problem if this GPU cannot be sampled.
  Sampling(const Device& device, const config::Settings& settings, record::Recorder& recorder, int64_t start_unix_ns);
  ~Sampling() { stop(); }
  Sampling(const Sampling&) = delete;
  Sampling& operator=(const Sampling&) = delete;

  // Does nothing while it runs. Throws a Problem.
  void start();
  // Decodes what is left, and releases the counters.
  void stop();
  bool is_started() const { return m_thread.joinable(); }
  record::SampleShares& shares() { return m_shares; }

 private:
  void decode_until_stopped();
  void decode_all();
  bool is_falling_behind(const PmSampler::Batch& batch) const;

  const Device& m_device;
  record::Recorder& m_recorder;
  MetricNames m_metrics;
  bool m_adapts;
  int64_t m_interval_ns;
  record::SampleShares m_shares;
  std::optional<PmSampler> m_sampler;
  std::atomic<bool> m_stopping = false;
  std::thread m_thread;
};

}  // namespace dramlens::collectors
