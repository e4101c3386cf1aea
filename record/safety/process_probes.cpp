#include "record/safety/process_probes.h"

#include <unistd.h>

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

namespace dramlens::record {

namespace fs = std::filesystem;

bool has_direct_access_to_device_memory() {
  std::error_code ignored;
  const bool has_peer_memory =
      fs::exists("/sys/module/nvidia_peermem", ignored) || fs::exists("/sys/module/nv_peer_mem", ignored);
  return std::ranges::any_of(fs::directory_iterator("/proc/self/fd", ignored), [&](const fs::path& descriptor) {
    const std::string file = fs::read_symlink(descriptor, ignored);
    // Slingshot's driver pins GPU memory by itself. InfiniBand's needs a module for that.
    return file == "/dev/gdrdrv" || file.starts_with("/dev/nvidia-fs") || file.starts_with("/dev/cxi") ||
           (file.starts_with("/dev/infiniband/uverbs") && has_peer_memory);
  });
}

bool has_pages_away_from_host() {
  constexpr uint64_t swapped = uint64_t{1} << 62U;
  const auto page = static_cast<uint64_t>(getpagesize());
  std::ifstream maps("/proc/self/maps");
  std::ifstream pages("/proc/self/pagemap", std::ios::binary);
  std::vector<uint64_t> entries;
  for (std::string line; pages && std::getline(maps, line);) {
    uint64_t first = 0;
    uint64_t last = 0;
    char mode[5] = "";
    if (std::sscanf(line.c_str(), "%" SCNx64 "-%" SCNx64 " %4s", &first, &last, mode) != 3) return true;
    if (mode[1] != 'w' || mode[3] != 'p') continue;
    for (uint64_t at = first / page; at < last / page && pages; at += entries.size()) {
      entries.resize(std::min<uint64_t>(last / page - at, 1U << 16U));
      pages.seekg(static_cast<std::streamoff>(at * sizeof(uint64_t)));
      pages.read(reinterpret_cast<char*>(entries.data()),
                 static_cast<std::streamsize>(entries.size() * sizeof(uint64_t)));
      if (std::ranges::any_of(entries, [](uint64_t entry) { return (entry & swapped) != 0; })) return true;
    }
  }
  return !pages || !maps.eof();
}

}  // namespace dramlens::record
