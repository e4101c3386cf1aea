// The names that --metrics accepts.
#pragma once

#include <string>
#include <vector>

namespace dramlens::cli {

struct ListedMetric {
  std::string name;
  std::string description;
};

// Words that must all occur in a metric's name or description, in any case.
class MetricSearch {
 public:
  explicit MetricSearch(const std::vector<std::string>& words);

  [[nodiscard]] bool matches(const ListedMetric& metric) const;
  // Whether a word is this name, with or without a suffix.
  [[nodiscard]] bool names(const std::string& base_name) const;

 private:
  std::vector<std::string> m_words;
};

std::vector<ListedMetric> nvprof_metrics(const MetricSearch& search);

// These need CUPTI, and throw if it, the GPU or the chip is not there.
std::string chip_of_gpu(int ordinal);
std::vector<ListedMetric> chip_metrics(const std::string& chip, const MetricSearch& search);

}  // namespace dramlens::cli
