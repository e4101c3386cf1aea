#include "record/scopes/call_site.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <unwind.h>

#include <algorithm>
#include <filesystem>
#include <unordered_map>

#include "profile/demangle.h"
#include "record/code/elf_image.h"

namespace dramlens::record {
namespace {

struct Frame {
  std::string function;  // empty if the file has no symbol for it
  std::string file;
  uintptr_t offset = 0;
};

// A program's own functions are rarely exported, so dladdr does not know them. The mapping stays for good.
std::vector<ElfImage::Symbol> program_symbols() {
  const int file = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
  if (file < 0) return {};
  struct stat status {};
  void* bytes = fstat(file, &status) == 0 ? mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, file, 0) : MAP_FAILED;
  close(file);
  if (bytes == MAP_FAILED) return {};
  auto symbols = ElfImage({static_cast<const char*>(bytes), static_cast<size_t>(status.st_size)}).symbols(SHT_SYMTAB);
  std::erase_if(symbols, [](const auto& symbol) { return ELF64_ST_TYPE(symbol.entry.st_info) != STT_FUNC; });
  return symbols;
}

Frame look_up(uintptr_t address) {
  Dl_info info{};
  link_map* object = nullptr;
  if (dladdr1(reinterpret_cast<void*>(address), &info, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP) == 0) {
    return {};
  }
  Frame frame{info.dli_sname != nullptr ? info.dli_sname : "", std::filesystem::path(info.dli_fname).filename(),
              address - object->l_addr};
  if (*object->l_name == '\0') {
    static const auto& symbols = *new std::vector(program_symbols());
    for (const auto& [name, entry] : symbols) {
      if (frame.offset - entry.st_value < entry.st_size) frame.function = name;
    }
  }
  frame.function = function_name(demangle(frame.function));
  return frame;
}

bool starts_with_any(std::string_view text, std::initializer_list<const char*> prefixes) {
  return std::ranges::any_of(prefixes, [text](const char* prefix) { return text.starts_with(prefix); });
}

bool is_plumbing(const Frame& frame) {
  return frame.file.empty() ||
         starts_with_any(frame.file, {"libcuda.", "libcudart", "libcupti", "libdramlens", "libc.", "libffi"}) ||
         starts_with_any(frame.function, {"cuda", "__cuda", "libcudart", "__device_stub", "__wrapper__", "_start"});
}

}  // namespace

CallStack CallStack::here() {
  struct Walk {
    CallStack stack;
    size_t depth = 0;
  } walk;
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* data) {
        auto& [stack, depth] = *static_cast<Walk*>(data);
        stack.frames[depth++] = _Unwind_GetIP(context);
        return depth < stack.frames.size() ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &walk);
  return walk.stack;
}

std::string describe_call_site(const CallStack& stack) {
  constexpr size_t max_functions = 3;
  static auto& known = *new std::unordered_map<uintptr_t, Frame>();
  std::string text;
  std::string unnamed;
  const Frame* last = nullptr;
  size_t functions = 0;
  for (const uintptr_t address : stack.frames) {
    if (address == 0 || functions == max_functions) break;
    const auto [entry, is_new] = known.try_emplace(address);
    if (is_new) entry->second = look_up(address - 1);  // inside the call instruction
    const Frame& frame = entry->second;
    if (is_plumbing(frame) || (last != nullptr && frame.function == last->function)) continue;
    if (frame.function.empty()) {
      // The outermost, since a stripped program's inner frames are its copy of the CUDA runtime.
      unnamed = fmt::format("{}+{:#x}", frame.file, frame.offset);
      continue;
    }
    text += (functions++ == 0 ? "" : " < ") + frame.function;
    last = &frame;
  }
  return last != nullptr ? fmt::format("{} ({})", text, last->file) : unnamed;
}

}  // namespace dramlens::record
