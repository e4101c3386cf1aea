#include "report/symbols/code_places.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <memory>

#include "profile/code_file.h"
#include "profile/demangle.h"

namespace dramlens::report {
namespace {

// The standard search for debugging files would also ask servers.
const Dwfl_Callbacks local_files{.find_debuginfo = dwfl_build_id_find_debuginfo};

bool is_recorded_build(Dwfl_Module* module, const CodeFile& file) {
  const unsigned char* build_id = nullptr;
  GElf_Addr unused = 0;
  const auto length = static_cast<size_t>(std::max(dwfl_module_build_id(module, &build_id, &unused), 0));
  return code_file_identity({build_id, length}, file.path) == file.identity;
}

bool is_of_library(std::string_view symbol) {
  if (!symbol.starts_with("_Z")) return false;
  symbol.remove_prefix(std::min(symbol.find_first_not_of("_ZNKL"), symbol.size()));
  return std::ranges::any_of(std::array{"St", "6thrust", "3cub", "4cuda", "2at", "3c10", "5torch"},
                             [symbol](const char* scope) { return symbol.starts_with(scope); });
}

// One pass over the symbols for all addresses: dwfl_module_addrname makes one for each, and a framework has a million.
void name_functions(Dwfl_Module* module, CodePlaces& places) {
  for (int index = 1, count = dwfl_module_getsymtab(module); index < count; ++index) {
    GElf_Sym symbol{};
    GElf_Addr start = 0;
    const char* name = dwfl_module_getsym_info(module, index, &symbol, &start, nullptr, nullptr, nullptr);
    if (name == nullptr || GELF_ST_TYPE(symbol.st_info) != STT_FUNC) continue;
    for (auto at = places.lower_bound(start); at != places.end() && at->first - start < symbol.st_size; ++at) {
      at->second.function = host_function_name(name);
      at->second.is_of_library = is_of_library(name);
    }
  }
}

Dwarf_Word number_in(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute{};
  Dwarf_Word value = 0;
  dwarf_formudata(dwarf_attr(&entry, name, &attribute), &value);
  return value;
}

// Adds the inlined calls around an address, innermost first. False if nothing in `parent` holds it.
// dwarf_getscopes does not look into namespaces, where Clang puts their functions.
bool add_inlined_calls(Dwarf_Die* parent, Dwarf_Addr address, std::vector<Dwarf_Die>& calls, unsigned depth = 0) {
  constexpr unsigned deepest = 500;
  Dwarf_Die child;
  for (int end = dwarf_child(parent, &child); end == 0 && depth < deepest; end = dwarf_siblingof(&child, &child)) {
    if (dwarf_tag(&child) == DW_TAG_namespace && add_inlined_calls(&child, address, calls, depth + 1)) return true;
    if (dwarf_haspc(&child, address) != 1) continue;
    add_inlined_calls(&child, address, calls, depth + 1);
    if (dwarf_tag(&child) == DW_TAG_inlined_subroutine) calls.push_back(child);
    return true;
  }
  return false;
}

std::vector<SourcePlace> sources_at(Dwarf_Die* unit, Dwarf_Addr address, const std::string& function) {
  Dwarf_Line* row = dwarf_getsrc_die(unit, address);
  int line = 0;
  const char* source = dwarf_linesrc(row, nullptr, nullptr);
  if (source == nullptr || dwarf_lineno(row, &line) != 0) return {};
  Dwarf_Attribute attribute{};
  const char* folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
  const auto whole_path = [folder](const char* file) {
    return (std::filesystem::path(folder != nullptr ? folder : "") / file).lexically_normal().string();
  };
  std::vector<SourcePlace> sources{{function, whole_path(source), line}};
  Dwarf_Files* files = nullptr;
  if (dwarf_getsrcfiles(unit, &files, nullptr) != 0) return sources;
  std::vector<Dwarf_Die> calls;
  add_inlined_calls(unit, address, calls);
  for (Dwarf_Die& call : calls) {
    const char* name = dwarf_diename(&call);
    const char* file = dwarf_filesrc(files, number_in(call, DW_AT_call_file), nullptr, nullptr);
    if (name == nullptr || file == nullptr) continue;
    sources.back().function = std::string(name, std::strcspn(name, "<"));
    sources.push_back({function, whole_path(file), static_cast<int>(number_in(call, DW_AT_call_line))});
  }
  return sources;
}

// libdw's own search for an address needs .debug_aranges, which Clang does not write.
void find_sources(Dwfl_Module* module, CodePlaces& places) {
  Dwarf_Addr bias = 0;
  for (Dwarf_Die* unit = nullptr; (unit = dwfl_module_nextcu(module, unit, &bias)) != nullptr;) {
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(unit, next, &base, &start, &end)) > 0;) {
      if (start == 0) continue;  // the linker left this function out
      for (auto at = places.lower_bound(start + bias); at != places.end() && at->first < end + bias; ++at) {
        if (at->second.sources.empty()) at->second.sources = sources_at(unit, at->first - bias, at->second.function);
      }
    }
  }
}

}  // namespace

std::string host_function_name(std::string_view symbol) {
  // The compiler's copies of a function end in .isra.0, .cold and the like.
  std::string name = demangle(std::string(symbol.substr(0, symbol.find('.'))));
  // A lambda goes by the function around it, and qualifiers follow the arguments.
  if (symbol.starts_with("_ZZ")) name = name.substr(0, name.find("::{lambda"));
  if (const size_t arguments_end = name.rfind(')'); arguments_end != std::string::npos) name.erase(arguments_end + 1);
  return function_name(name);
}

CodePlaces read_code_places(const CodeFile& file, const std::set<uint64_t>& addresses) {
  // A profile may name anything, and opening a pipe would wait for its writer.
  if (std::error_code ignored; !std::filesystem::is_regular_file(file.path, ignored)) return {};
  const std::unique_ptr<Dwfl, void (*)(Dwfl*)> session(dwfl_begin(&local_files), dwfl_end);
  Dwfl_Module* module = session ? dwfl_report_elf(session.get(), "", file.path.c_str(), -1, 0, true) : nullptr;
  if (module == nullptr) return {};
  dwfl_report_end(session.get(), nullptr, nullptr);
  if (!is_recorded_build(module, file)) return {};
  CodePlaces places;
  for (const uint64_t address : addresses) places.try_emplace(address);
  name_functions(module, places);
  find_sources(module, places);
  return places;
}

}  // namespace dramlens::report
