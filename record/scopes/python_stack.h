// The calling thread's Python frames, read without the GIL: they stand still while it is in native code.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dramlens::record {

struct PythonFrame {
  const void* frame = nullptr;
  const void* code = nullptr;
  int64_t instruction = 0;  // in bytes, from the start of the code
};

struct PythonPlace {
  std::string file;
  std::string function;
  int line = 0;
};

struct PythonLayout;

class PythonStack {
 public:
  // Nothing if the process has no Python. Throws the Problem "scopes" if it has one whose frames are not known.
  // It takes the loader's lock.
  static std::optional<PythonStack> find();

  // Null on a thread that runs no Python.
  const void* top() const;
  // Innermost first, and without `outer` and its callers.
  void walk(const void* outer, std::vector<PythonFrame>& frames) const;
  bool holds_gil() const;

  // Differs also for other code that has come to lie at the same address.
  uint64_t fingerprint(const PythonFrame& frame) const;
  // Empty unless it is ASCII.
  std::string_view short_name(const PythonFrame& frame) const;
  PythonPlace place(const PythonFrame& frame) const;
  // A method's `self`, or null. It is valid while the frame is.
  const void* first_argument(const PythonFrame& frame) const;
  static std::string_view class_name(const void* object);

 private:
  explicit PythonStack(const PythonLayout& layout);

  std::string text_of(const void* string) const;

  const PythonLayout* m_layout;
  int (*m_is_initialized)();
  const void* (*m_own_state)();
  const void* (*m_running_state)();
  int (*m_line_at)(const void* code, int instruction);
  const void* m_code_type;
  const void* m_cell_type;
};

}  // namespace dramlens::record
