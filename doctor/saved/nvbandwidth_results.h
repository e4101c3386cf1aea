// What nvbandwidth printed, from its text or its JSON, before any of it is interpreted.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dramlens::doctor {

struct NvbandwidthTest {
  std::string name;  // such as "host_to_device_memcpy_ce"; empty if it was cut away
  std::string description;
  std::vector<std::vector<std::optional<double>>> rows;  // in GB/s or ns; nothing for "N/A"
  size_t line = 0;
};

struct NvbandwidthResults {
  std::map<int, std::string> models;
  std::vector<NvbandwidthTest> tests;
  std::string error;
  bool has_wrong_data = false;
};

// Both add to `results`, and throw InputError. nvbandwidth prints some failures as text before its JSON.
void read_nvbandwidth_text(std::string_view text, NvbandwidthResults& results);
void read_nvbandwidth_json(std::string_view text, NvbandwidthResults& results);

// "0: NVIDIA H100 80GB HBM3 (00000000:1b:00)"
void read_nvbandwidth_device(std::string_view text, NvbandwidthResults& results);

}  // namespace dramlens::doctor
