// A program's threads may have as little as 16 KiB of stack, and CUPTI alone needs more.
#pragma once

#include <functional>

namespace dramlens {

// Also true on a stack that is not the thread's own, such as a coroutine's, whose size is not known.
bool has_little_stack();

// One thread at a time. The thread stays the same, and so does its CUDA state.
class OwnStack {
 public:
  OwnStack();
  ~OwnStack();
  OwnStack(const OwnStack&) = delete;
  OwnStack& operator=(const OwnStack&) = delete;

  // Throws what `action` throws.
  void run(const std::function<void()>& action);

 private:
  void* m_memory;
};

}  // namespace dramlens
