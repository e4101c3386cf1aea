#include "record/study/windows.h"

#include <algorithm>

namespace dramlens::record {
namespace {

// The hardware rounds windows to this.
constexpr uint64_t page = 4096;

uint64_t page_start(uint64_t address) {
  return address / page * page;
}

// One window for each buffer, however large.
std::vector<Window> whole_windows(std::vector<Buffer> buffers) {
  const auto address = [](const Buffer& buffer) { return buffer.range.address; };
  std::ranges::stable_sort(buffers, {}, address);
  buffers.erase(std::ranges::unique(buffers, {}, address).begin(), buffers.end());

  std::vector<Window> windows;
  uint64_t taken_until = 0;
  for (size_t i = 0; i < buffers.size(); ++i) {
    const Buffer& buffer = buffers[i];
    const uint64_t own_page = page_start(buffer.range.address);
    const uint64_t next_page = i + 1 < buffers.size() ? page_start(address(buffers[i + 1])) : UINT64_MAX;
    const uint64_t start = std::max(own_page, taken_until);
    const uint64_t end = std::max(own_page + page, std::min(page_start(buffer.range.end() + page - 1), next_page));
    windows.push_back({.argument = buffer.argument,
                       .argument_offset = buffer.argument_offset,
                       .name = buffer.name,
                       .address = start,
                       .bytes = end - start,
                       .compressible = buffer.compressible,
                       .shares_page = start != own_page || next_page == own_page,
                       .scope = buffer.scope});
    taken_until = end;
  }
  std::ranges::sort(windows, {}, &Window::argument_offset);
  return windows;
}

}  // namespace

std::vector<Window> plan_windows(std::vector<Buffer> buffers, const Device& device, std::optional<double> traffic,
                                 size_t limit) {
  if (device.max_window_bytes < static_cast<int64_t>(2 * page)) return {};
  // A window of exactly the maximum size tags nothing.
  const uint64_t tile_bytes = page_start(device.max_window_bytes) - page;
  // Room for a kernel that uses one sector in sixteen.
  const uint64_t reach = traffic ? static_cast<uint64_t>(16 * *traffic) : UINT64_MAX;

  std::vector<Window> whole = whole_windows(std::move(buffers));
  std::ranges::stable_sort(whole, std::greater(), &Window::bytes);
  whole.resize(std::min(whole.size(), limit));
  std::ranges::sort(whole, {}, &Window::argument_offset);
  std::vector<Window> tiles;
  for (uint64_t offset = 0; offset <= reach && tiles.size() < limit; offset += tile_bytes) {
    const size_t before = tiles.size();
    for (Window tile : whole) {
      if ((offset >= tile.bytes && offset != 0) || tiles.size() == limit) continue;
      tile.address += offset;
      tile.bytes = std::min(tile_bytes, tile.bytes - offset);
      tiles.push_back(tile);
    }
    if (tiles.size() == before) break;
  }
  return tiles;
}

}  // namespace dramlens::record
