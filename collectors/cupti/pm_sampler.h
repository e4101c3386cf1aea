// A whole GPU's DRAM and PCIe bytes at a fixed interval, through CUPTI's PM sampling. It serialises nothing.
#pragma once

#include <vector>

#include "collectors/cupti/metric_host.h"
#include "profile/profile.h"
#include "record/store/traffic_sample.h"

namespace dramlens::collectors {

class PmSampler {
 public:
  static constexpr size_t batch_samples = 1024;

  struct Batch {
    std::vector<record::TrafficSample> samples;
    bool more = false;        // the hardware buffer holds further samples
    bool overflowed = false;  // samples were lost
  };

  PmSampler(const Device& device, const MetricNames& metrics, int64_t interval_ns);

  Batch decode();
  // What was sampled can still be decoded afterwards.
  void stop();

 private:
  // Separate, so that the counters are released even if the constructor above fails half way.
  struct Object {
    explicit Object(int ordinal);
    ~Object();
    Object(const Object&) = delete;
    Object& operator=(const Object&) = delete;

    const Cupti& api;
    CUpti_PmSampling_Object* handle = nullptr;
    bool running = false;
  };

  MetricNames m_metrics;
  MetricHost m_host;
  std::vector<uint8_t> m_configuration;
  Object m_object;
  std::vector<uint8_t> m_blank;
  std::vector<uint8_t> m_image;
  bool m_first = true;
};

}  // namespace dramlens::collectors
