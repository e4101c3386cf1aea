// Stands in for PyTorch's libc10_cuda.so: a caching allocator, which a PyTorch for CPUs is given as its own.
#include <nvtx3/nvToolsExt.h>

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <mutex>

#define EXPORTED [[gnu::visibility("default")]]

namespace {

struct DataPointer {
  void* data;
  void (*release)(void*);
  void* context;
  uint64_t device = 0xff00;  // the CPU, with no index
};

class Pool {
 public:
  virtual ~Pool() = default;

  // Only the order of the virtual functions matters.
  virtual DataPointer allocate(size_t bytes);
  virtual bool is_simple_data_ptr(const DataPointer& /*pointer*/) const { return true; }
  virtual void* raw_deleter() const { return nullptr; }

  void take(uintptr_t start, size_t bytes) {
    m_next = start;
    m_end = start + bytes;
  }

  void release(uintptr_t address) {
    const std::lock_guard lock(m_mutex);
    m_free.emplace(m_sizes.at(address), address);
  }

 private:
  std::mutex m_mutex;
  uintptr_t m_next = 0;
  uintptr_t m_end = 0;
  std::map<uintptr_t, size_t> m_sizes;
  std::multimap<size_t, uintptr_t> m_free;
};

Pool& the_pool();

DataPointer Pool::allocate(size_t bytes) {
  constexpr size_t least_on_device = 65536;
  if (bytes < least_on_device) {
    void* on_host = std::malloc(bytes);
    return {on_host, std::free, on_host};
  }
  const std::lock_guard lock(m_mutex);
  const auto reused = m_free.extract(bytes);
  const uintptr_t address = reused ? reused.mapped() : m_next;
  if (!reused) m_next += bytes;
  if (m_next > m_end) std::abort();
  m_sizes[address] = bytes;
  auto* data = reinterpret_cast<void*>(address);
  return {data, [](void* freed) { the_pool().release(reinterpret_cast<uintptr_t>(freed)); }, data};
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): PyTorch's own name.
namespace c10::cuda::CUDACachingAllocator {
EXPORTED std::atomic<void*> allocator = new Pool();
}

namespace {

Pool& the_pool() {
  return *static_cast<Pool*>(c10::cuda::CUDACachingAllocator::allocator.load());
}

}  // namespace

extern "C" EXPORTED void* make_allocator(uintptr_t start, size_t bytes) {
  the_pool().take(start, bytes);
  return &the_pool();
}

extern "C" EXPORTED void push_range(const char* name) {
  nvtxRangePushA(name);
}

extern "C" EXPORTED void pop_range() {
  nvtxRangePop();
}
