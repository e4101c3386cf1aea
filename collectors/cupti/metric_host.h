// CUPTI's host object: a chip's metrics, a configuration of them, and their evaluation. Needs no GPU.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "collectors/cupti/cupti.h"

namespace dramlens::collectors {

using MetricNames = std::vector<std::string>;

// The view that CUPTI's calls take. It borrows from `names`.
std::vector<const char*> c_strings(const MetricNames& names);

class MetricHost {
 public:
  explicit MetricHost(const std::string& chip, CUpti_ProfilerType type = CUPTI_PROFILER_TYPE_RANGE_PROFILER);
  ~MetricHost();
  MetricHost(const MetricHost&) = delete;
  MetricHost& operator=(const MetricHost&) = delete;

  // Adds metrics in passes of their own, after those of earlier groups. One unknown name spoils the object for good,
  // so check them against a MetricCatalog first.
  void add_group(const MetricNames& names);
  std::vector<uint8_t> configuration() const;
  size_t passes() const;

  // Appends one value for each name: NaN where the image does not hold it.
  void evaluate(std::span<const uint8_t> image, size_t range, std::vector<const char*>& names,
                std::vector<double>& values) const;

  CUpti_Profiler_Host_Object* get() const { return m_object; }

 private:
  const Cupti& m_cupti;
  CUpti_Profiler_Host_Object* m_object = nullptr;
};

}  // namespace dramlens::collectors
