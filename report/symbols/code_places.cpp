#include "report/symbols/code_places.h"

#include <elfutils/libdwfl.h>
#include <fmt/format.h>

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

// One pass over the symbols for all addresses: dwfl_module_addrname makes one for each, and a framework has a million.
void name_functions(Dwfl_Module* module, CodePlaces& places) {
  for (int index = 1, count = dwfl_module_getsymtab(module); index < count; ++index) {
    GElf_Sym symbol{};
    GElf_Addr start = 0;
    const char* name = dwfl_module_getsym_info(module, index, &symbol, &start, nullptr, nullptr, nullptr);
    if (name == nullptr || GELF_ST_TYPE(symbol.st_info) != STT_FUNC) continue;
    for (auto at = places.lower_bound(start); at != places.end() && at->first - start < symbol.st_size; ++at) {
      at->second.function = host_function_name(name);
    }
  }
}

std::string line_at(Dwfl_Module* module, uint64_t address) {
  Dwfl_Line* row = dwfl_module_getsrc(module, address);
  int line = 0;
  const char* source = row != nullptr ? dwfl_lineinfo(row, nullptr, &line, nullptr, nullptr, nullptr) : nullptr;
  return source != nullptr ? fmt::format("{}:{}", std::filesystem::path(source).filename().string(), line) : "";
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
  for (const uint64_t address : addresses) places[address].line = line_at(module, address);
  name_functions(module, places);
  return places;
}

}  // namespace dramlens::report
