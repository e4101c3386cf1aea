#include "tests/fakes/machine/storage.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/fakes/machine/failure.h"

namespace fake {
namespace {

std::byte* map_pages(void* place, uint64_t bytes, int flags, int descriptor) {
  void* pages = mmap(place, bytes, PROT_READ | PROT_WRITE, flags | MAP_NORESERVE, descriptor, 0);
  if (pages == MAP_FAILED) fail("the host could not map " + std::to_string(bytes) + " bytes");
  return static_cast<std::byte*>(pages);
}

}  // namespace

Storage::Storage(Gpu* gpu, uint64_t bytes) : m_gpu(gpu), m_bytes(bytes) {
  require(bytes != 0);
  if (gpu != nullptr) {
    require(bytes <= gpu->model.memory_bytes - gpu->used_bytes, CUDA_ERROR_OUT_OF_MEMORY);
    m_charged_bytes = bytes;
    gpu->used_bytes += bytes;
  }
  m_data = map_pages(nullptr, bytes, MAP_PRIVATE | MAP_ANONYMOUS, -1);
}

Storage::Storage(Gpu& gpu, uint64_t bytes, const char* exported_file)
    : m_gpu(&gpu), m_bytes(bytes), m_descriptor(open(exported_file, O_RDWR | O_CLOEXEC)) {
  require(m_descriptor >= 0, CUDA_ERROR_INVALID_HANDLE);
  m_data = map_pages(nullptr, bytes, MAP_SHARED, m_descriptor);
}

Storage::~Storage() {
  munmap(m_data, m_bytes);
  if (m_descriptor >= 0) close(m_descriptor);
  if (m_gpu != nullptr) m_gpu->used_bytes -= m_charged_bytes;
}

int Storage::exported_descriptor() {
  if (m_descriptor >= 0) return m_descriptor;
  m_descriptor = memfd_create("fake-gpu-memory", MFD_CLOEXEC);
  if (write(m_descriptor, m_data, m_bytes) != static_cast<ssize_t>(m_bytes)) fail("the host could not export memory");
  map_pages(m_data, m_bytes, MAP_SHARED | MAP_FIXED, m_descriptor);
  return m_descriptor;
}

}  // namespace fake
