#include "collectors/cuda/outstanding_work.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace dramlens::collectors {
namespace {

// Other errors need not be the work's: at exit, the stream or the driver may have gone.
bool is_fault_of_work(CUresult error) {
  constexpr auto tensor_memory_leak = static_cast<CUresult>(721);  // CUDA 12.6's header lacks it
  constexpr std::array faults{CUDA_ERROR_ILLEGAL_ADDRESS,
                              CUDA_ERROR_LAUNCH_TIMEOUT,
                              CUDA_ERROR_ASSERT,
                              CUDA_ERROR_HARDWARE_STACK_ERROR,
                              CUDA_ERROR_ILLEGAL_INSTRUCTION,
                              CUDA_ERROR_MISALIGNED_ADDRESS,
                              CUDA_ERROR_INVALID_ADDRESS_SPACE,
                              CUDA_ERROR_INVALID_PC,
                              CUDA_ERROR_LAUNCH_FAILED,
                              tensor_memory_leak};
  return std::ranges::count(faults, error) != 0;
}

bool has_ended(CUresult query) {
  if (query == CUDA_SUCCESS || query == CUDA_ERROR_NOT_READY) return query == CUDA_SUCCESS;
  if (!is_fault_of_work(query)) check(query);
  const char* name = "an error";
  driver().cuGetErrorName(query, &name);
  throw Problem("program-fault", fmt::format("the program's work on the GPU ended with {}, so counting stops. "
                                             "compute-sanitizer can find the cause.",
                                             name));
}

}  // namespace

void OutstandingWork::begin_call(CUstream stream) {
  const std::lock_guard lock(m_mutex);
  ++m_calls;
  if (stream != CU_STREAM_PER_THREAD && std::ranges::count(m_streams, stream) == 0) m_streams.push_back(stream);
}

void OutstandingWork::end_call(CUstream stream) {
  const std::lock_guard lock(m_mutex);
  // If this throws, the call stays outstanding, and so the context is left alone from here on.
  if (stream == CU_STREAM_PER_THREAD) {
    check(driver().cuEventRecord(m_last_of_threads[std::this_thread::get_id()].get(), stream));
  }
  --m_calls;
}

void OutstandingWork::stream_will_be_destroyed(CUstream stream) {
  const std::lock_guard lock(m_mutex);
  if (std::erase(m_streams, stream) == 0) return;
  const RelaxedCapture relaxed;
  std::erase_if(m_last_of_destroyed,
                [](const Event& event) { return driver().cuEventQuery(event.get()) == CUDA_SUCCESS; });
  check(driver().cuEventRecord(m_last_of_destroyed.emplace_back().get(), stream));
}

void OutstandingWork::context_was_destroyed() {
  const std::lock_guard lock(m_mutex);
  for (Event& event : m_last_of_destroyed) event.forget();
  for (auto& [thread, event] : m_last_of_threads) event.forget();
}

bool OutstandingWork::is_idle() {
  const std::lock_guard lock(m_mutex);
  if (m_calls != 0) return false;
  for (; !m_streams.empty(); m_streams.pop_back()) {
    if (!has_ended(driver().cuStreamQuery(m_streams.back()))) return false;
  }
  for (; !m_last_of_destroyed.empty(); m_last_of_destroyed.pop_back()) {
    if (!has_ended(driver().cuEventQuery(m_last_of_destroyed.back().get()))) return false;
  }
  for (; !m_last_of_threads.empty(); m_last_of_threads.erase(m_last_of_threads.begin())) {
    if (!has_ended(driver().cuEventQuery(m_last_of_threads.begin()->second.get()))) return false;
  }
  return true;
}

}  // namespace dramlens::collectors
