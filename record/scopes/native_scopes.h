// Where in the program's own code a CUDA call was made. Names are left to the report.
#pragma once

#include <atomic>
#include <mutex>
#include <unordered_map>

#include "record/scopes/known_stacks.h"
#include "record/store/recorder.h"

namespace dramlens::record {

class NativeScopes {
 public:
  explicit NativeScopes(Recorder& recorder) : m_recorder(recorder) {}

  // The innermost frame of this thread outside the driver, CUPTI and dramlens; 0 if there is none.
  // It takes one of the loader's locks, so never call it inside the gate.
  Id here();

  uint64_t serial() const { return m_serial; }

 private:
  struct Frame {
    Id file = 0;  // 0 for one that is left out
    uint64_t offset = 0;
  };

  Id scope_of(std::span<const ReturnSlot> returns, uint64_t unloads);
  Frame frame_at(uintptr_t address);

  static inline std::atomic<uint64_t> last_serial = 0;

  const uint64_t m_serial = ++last_serial;  // tells whose ids a thread has cached
  Recorder& m_recorder;
  std::mutex m_mutex;
  uint64_t m_unloads = 0;  // of libraries, when `m_frames` was last emptied
  std::unordered_map<uintptr_t, Frame> m_frames;
};

}  // namespace dramlens::record
