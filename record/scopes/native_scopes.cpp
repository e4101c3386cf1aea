#include "record/scopes/native_scopes.h"

#include <unwind.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include "record/scopes/loaded_code.h"

namespace dramlens::record {
namespace {

struct CallStack {
  std::array<uintptr_t, 32> returns{};  // innermost first
  size_t depth = 0;
};

CallStack walk_stack() {
  CallStack stack;
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* data) {
        auto& [returns, depth] = *static_cast<CallStack*>(data);
        returns[depth++] = _Unwind_GetIP(context);
        return depth < returns.size() ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &stack);
  return stack;
}

bool is_left_out(const std::filesystem::path& file) {
  const std::string name = file.filename();
  return std::ranges::any_of(std::array{"libcuda.", "libcupti", "libdramlens"},
                             [&name](const char* prefix) { return name.starts_with(prefix); });
}

}  // namespace

Id NativeScopes::here() {
  const CallStack stack = walk_stack();
  const uint64_t unloads = library_unloads();
  const std::lock_guard lock(m_mutex);
  if (std::exchange(m_unloads, unloads) != unloads) m_frames.clear();
  Id scope = 0;
  for (size_t i = stack.depth; i-- > 0;) {
    const Frame frame = frame_at(stack.returns[i] - 1);
    if (frame.file == 0) continue;
    scope = m_recorder.scope({.parent = scope, .file = frame.file, .offset = frame.offset});
    if (scope == 0) break;
  }
  return scope;
}

NativeScopes::Frame NativeScopes::frame_at(uintptr_t address) {
  const auto [entry, is_new] = m_frames.try_emplace(address);
  if (const auto code = is_new ? code_at(address) : std::nullopt; code && !is_left_out(code->file.path)) {
    entry->second = {m_recorder.code_file(code->file), address - code->bias};
  }
  return entry->second;
}

}  // namespace dramlens::record
