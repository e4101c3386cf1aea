// Where in the program's own code a CUDA call was made. Names are left to the report.
#pragma once

#include <mutex>
#include <unordered_map>

#include "record/store/recorder.h"

namespace dramlens::record {

class NativeScopes {
 public:
  explicit NativeScopes(Recorder& recorder) : m_recorder(recorder) {}

  // The innermost frame of this thread outside the driver, CUPTI and dramlens; 0 if there is none.
  // It takes one of the loader's locks, so never call it inside the gate.
  Id here();

 private:
  struct Frame {
    Id file = 0;  // 0 for one that is left out
    uint64_t offset = 0;
  };

  Frame frame_at(uintptr_t address);

  Recorder& m_recorder;
  std::mutex m_mutex;
  uint64_t m_unloads = 0;  // of libraries, when `m_frames` was last emptied
  std::unordered_map<uintptr_t, Frame> m_frames;
};

}  // namespace dramlens::record
