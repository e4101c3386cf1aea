// Divides one GPU's samples among the work that ran during them, in proportion to time. Any thread may call.
#pragma once

#include <deque>
#include <mutex>
#include <span>

#include "record/store/recorder.h"
#include "record/store/traffic_sample.h"

namespace dramlens::record {

class SampleShares {
 public:
  // Work that outlasts this many samples gets no figure.
  static constexpr size_t max_samples = 500'000;

  SampleShares(Recorder& recorder, Id device, int64_t start_unix_ns, std::vector<std::string> metrics);

  void add_samples(std::span<const TrafficSample> samples);
  // Work of shape 0 takes its share, but is not recorded.
  void add_work(const Launch& work);
  // Work is recorded one round after its samples came, when its neighbours are known too.
  void end_round(bool is_last);

 private:
  struct Sample {
    int64_t start_ns;
    int64_t end_ns;
    float dram_read;
    float dram_write;
    float busy_ns = 0;  // summed over the work in it
  };

  template <class Visit>
  void for_each_overlap(const Launch& work, Visit&& visit);
  void record(const Launch& work);

  Recorder& m_recorder;
  Id m_device;
  int64_t m_start_unix_ns;
  std::vector<std::string> m_metrics;  // DRAM reads and writes
  std::mutex m_mutex;
  std::deque<Sample> m_samples;
  std::vector<Launch> m_waiting;  // for samples
  std::vector<Launch> m_weighed;
};

}  // namespace dramlens::record
