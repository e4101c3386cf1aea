// The metrics that a chip offers. Needs CUPTI, but no GPU.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "collectors/cupti/metric_host.h"

namespace dramlens::collectors {

std::vector<std::string> supported_chips();

class MetricCatalog {
 public:
  explicit MetricCatalog(const std::string& chip, CUpti_ProfilerType type = CUPTI_PROFILER_TYPE_RANGE_PROFILER);

  // Names without a suffix ("dram__bytes_read"), sorted.
  std::vector<std::string> base_names() const;
  // ".sum", ".avg.per_second"...; none for a name that the chip lacks.
  std::vector<std::string> suffixes(const std::string& base_name) const;
  std::string description(const std::string& base_name) const;
  // Takes a name with its suffix.
  bool has(std::string_view metric) const;

 private:
  MetricHost m_host;
  std::map<std::string, CUpti_MetricType, std::less<>> m_types;
};

}  // namespace dramlens::collectors
