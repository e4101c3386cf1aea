#include "record/scopes/loaded_code.h"

#include <link.h>

#include <algorithm>
#include <cstring>
#include <span>

#include "base/address_range.h"
#include "profile/code_file.h"

namespace dramlens::record {
namespace {

std::span<const ElfW(Phdr)> segments_of(const dl_phdr_info& object) {
  return {object.dlpi_phdr, object.dlpi_phnum};
}

std::span<const unsigned char> build_id_of(const dl_phdr_info& object) {
  for (const ElfW(Phdr) & segment : segments_of(object)) {
    if (segment.p_type != PT_NOTE) continue;
    const std::span notes(reinterpret_cast<const unsigned char*>(object.dlpi_addr + segment.p_vaddr), segment.p_memsz);
    const size_t alignment = std::max<size_t>(segment.p_align, 4);
    const auto aligned = [alignment](size_t at) { return (at + alignment - 1) / alignment * alignment; };
    ElfW(Nhdr) note{};
    for (size_t at = 0; at + sizeof(note) <= notes.size();) {
      std::memcpy(&note, &notes[at], sizeof(note));
      const size_t value = aligned(at + sizeof(note) + note.n_namesz);
      if (value + note.n_descsz > notes.size()) break;
      const bool is_gnus = note.n_namesz == 4 && std::memcmp(&notes[at + sizeof(note)], ELF_NOTE_GNU, 4) == 0;
      if (is_gnus && note.n_type == NT_GNU_BUILD_ID) return notes.subspan(value, note.n_descsz);
      at = aligned(value + note.n_descsz);
    }
  }
  return {};
}

dl_phdr_info first_object() {
  dl_phdr_info first{};
  dl_iterate_phdr(
      [](dl_phdr_info* object, size_t, void* data) {
        *static_cast<dl_phdr_info*>(data) = *object;
        return 1;
      },
      &first);
  return first;
}

}  // namespace

std::optional<LoadedCode> code_at(uintptr_t address) {
  struct Search {
    uintptr_t address;
    std::optional<dl_phdr_info> found;
  } search{address};
  dl_iterate_phdr(
      [](dl_phdr_info* object, size_t, void* data) {
        auto& search = *static_cast<Search*>(data);
        const auto holds_it = [&](const ElfW(Phdr) & segment) {
          const AddressRange range{object->dlpi_addr + segment.p_vaddr, segment.p_memsz};
          return segment.p_type == PT_LOAD && range.contains(search.address);
        };
        if (std::ranges::any_of(segments_of(*object), holds_it)) search.found = *object;
        return search.found ? 1 : 0;
      },
      &search);
  if (!search.found) return std::nullopt;
  // Code that is on a stack stays loaded, and with it what `found` points to.
  std::error_code ignored;
  const std::filesystem::path path = *search.found->dlpi_name == '\0'
                                         ? std::filesystem::read_symlink("/proc/self/exe", ignored)
                                         : std::filesystem::absolute(search.found->dlpi_name, ignored);
  return LoadedCode{{.path = path, .identity = code_file_identity(build_id_of(*search.found), path)},
                    search.found->dlpi_addr};
}

uint64_t library_unloads() {
  return first_object().dlpi_subs;
}

uint64_t library_loads() {
  return first_object().dlpi_adds;
}

std::string loaded_library(std::string_view file) {
  struct Search {
    std::string_view file;
    const char* path = "";
  } search{file};
  dl_iterate_phdr(
      [](dl_phdr_info* object, size_t, void* data) {
        auto& search = *static_cast<Search*>(data);
        const std::string_view path = object->dlpi_name;
        if (path.substr(path.rfind('/') + 1) != search.file) return 0;
        search.path = object->dlpi_name;
        return 1;
      },
      &search);
  return search.path;
}

}  // namespace dramlens::record
