// Physical memory: pages of this process that stand for a GPU's DRAM, or for pinned host memory.
#pragma once

#include <cstddef>

#include "tests/fakes/machine/gpu.h"

namespace fake {

class Storage {
 public:
  // On the host if `gpu` is null. Refuses more than the GPU has left.
  Storage(Gpu* gpu, uint64_t bytes);
  // What another process has exported. It takes none of this process's share of the GPU.
  Storage(Gpu& gpu, uint64_t bytes, const char* exported_file);
  ~Storage();
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;

  Gpu* gpu() const { return m_gpu; }
  std::byte* data() const { return m_data; }
  uint64_t bytes() const { return m_bytes; }

  // Moves the pages into a file that other processes can map, and returns its descriptor, which stays ours.
  int exported_descriptor();

 private:
  Gpu* m_gpu;
  uint64_t m_bytes;
  uint64_t m_charged_bytes = 0;
  std::byte* m_data = nullptr;
  int m_descriptor = -1;
};

}  // namespace fake
