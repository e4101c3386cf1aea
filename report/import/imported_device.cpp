#include "report/import/imported_device.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.h"
#include "report/import/numbers.h"

namespace dramlens::report {
namespace {

struct KnownGpu {
  std::string_view model;
  int compute_major;
  int compute_minor;
  int64_t l2_kib;
};

constexpr std::array<KnownGpu, 14> known_gpus{{
    {"K20", 3, 5, 1280},
    {"K20c", 3, 5, 1280},
    {"K20m", 3, 5, 1280},
    {"K40c", 3, 5, 1536},
    {"K40m", 3, 5, 1536},
    {"K80", 3, 7, 1536},
    {"M40", 5, 2, 3072},
    {"P100", 6, 0, 4096},
    {"P40", 6, 1, 3072},
    {"V100", 7, 0, 6144},
    {"V100S", 7, 0, 6144},
    {"T4", 7, 5, 4096},
    {"A100", 8, 0, 40960},
    {"H100", 9, 0, 51200},
}};

void fill_from_name(Device& device) {
  std::string spaced = device.name;
  std::ranges::replace(spaced, '-', ' ');
  const std::vector<std::string_view> words = words_of(spaced);
  if (std::ranges::count(words, "MIG") > 0) return;  // an instance has only a part of the cache
  for (const KnownGpu& gpu : known_gpus) {
    if (std::ranges::count(words, gpu.model) == 0) continue;
    if (device.l2_bytes == 0) device.l2_bytes = gpu.l2_kib * 1024;
    if (device.compute_major != 0) continue;
    device.compute_major = gpu.compute_major;
    device.compute_minor = gpu.compute_minor;
  }
}

// "0", or "Tesla P100-PCIE-16GB (0)"
void fill_from_label(Device& device, std::string_view label) {
  std::optional<uint32_t> ordinal = parse_whole(label);
  if (const size_t open = label.rfind('('); !ordinal) {
    if (open != std::string_view::npos && label.ends_with(')')) {
      ordinal = parse_whole(label.substr(open + 1, label.size() - open - 2));
    }
    device.name = trimmed(ordinal ? label.substr(0, open) : label);
  }
  device.ordinal = static_cast<int>(ordinal.value_or(0));
}

void fill_capability(Device& device, const Record& record) {
  std::string text = record.compute_capability;
  std::ranges::replace(text, ',', '.');
  const double capability = parse_decimal(text, DecimalMark::point).value_or(0);
  if (capability > 0 && capability < 100) {
    const auto tenths = static_cast<int>(std::lround(capability * 10));
    device.compute_major = tenths / 10;
    device.compute_minor = tenths % 10;
  } else {
    device.compute_major = record.attribute<int>("device__attribute_compute_capability_major");
    device.compute_minor = record.attribute<int>("device__attribute_compute_capability_minor");
  }
}

}  // namespace

Device describe_imported_device(const Record& record) {
  Device device;
  fill_from_label(device, record.device);
  if (!record.device_name.empty()) device.name = record.device_name;
  fill_capability(device, record);
  device.sm_count = std::max(record.attribute<int>("device__attribute_multiprocessor_count"),
                             record.attribute<int>("launch__sm_count"));
  device.sm_clock_khz = record.attribute<int>("device__attribute_clock_rate");
  device.memory_clock_khz = record.attribute<int>("device__attribute_memory_clock_rate");
  device.memory_bus_bits = record.attribute<int>("device__attribute_global_memory_bus_width");
  device.memory_bytes = record.attribute<int64_t>("device__attribute_total_memory");
  device.l2_bytes = record.attribute<int64_t>("device__attribute_l2_cache_size");
  device.max_persisting_bytes = record.attribute<int64_t>("device__attribute_max_persisting_l2_cache_size");
  device.max_window_bytes = record.attribute<int64_t>("device__attribute_max_access_policy_window_size");
  device.ecc = record.attribute<int>("device__attribute_ecc_enabled") != 0;
  fill_from_name(device);
  if (device.compute_major != 0) {
    // The data-centre chips from A100 to B200 split their L2 in two.
    const int major = device.compute_major;
    device.l2_partitions = (major == 8 && device.compute_minor == 0) || major == 9 || major == 10 ? 2 : 1;
  }
  return device;
}

}  // namespace dramlens::report
