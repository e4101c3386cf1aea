#include "record/code/cubin_index.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <set>

#include "record/code/elf_image.h"

namespace dramlens::record {
namespace {

using Symbols = std::vector<ElfImage::Symbol>;
using Calls = std::vector<std::array<int32_t, 2>>;

// Bits of a symbol's st_other, and the type of a variable in code that was compiled for linking.
constexpr unsigned is_kernel = 0x10;
constexpr unsigned is_managed = 0x04;
constexpr unsigned cuda_object = 13;

enum Trait : uint8_t { prints = 1, uses_heap = 2, launches_kernels = 4 };

uint8_t trait_of(std::string_view function) {
  if (function == "vprintf" || function.starts_with("vfprintf")) return prints;
  if (function == "malloc" || function == "free" || function.find("aligned_device_malloc") != std::string::npos) {
    return uses_heap;
  }
  for (const char* prefix : {"__cudaCDP", "cudaLaunchDevice", "cudaGraph", "cudaGetParameterBuffer", "cnp"}) {
    if (function.starts_with(prefix)) return launches_kernels;
  }
  return 0;
}

// The section is pairs of symbol numbers, in lists that each begin with (0, -n). Lists 1 and 4 are direct and
// indirect calls.
std::optional<Calls> calls_in(const ElfImage& image, size_t symbols) {
  const auto graph = std::ranges::find(image.sections(), ".nv.callgraph", &ElfImage::Section::name);
  if (graph == image.sections().end()) return std::nullopt;
  std::string_view section = graph->bytes;
  Calls calls;
  int32_t list = 0;
  for (std::array<int32_t, 2> pair{}; section.size() >= sizeof(pair); section.remove_prefix(sizeof(pair))) {
    std::memcpy(pair.data(), section.data(), sizeof(pair));
    if (pair[1] < 0) list = pair[1];
    const bool is_call = std::ranges::all_of(pair, [&](int32_t i) { return i > 0 && size_t(i) < symbols; });
    if (is_call && (list == -1 || list == -4)) calls.push_back(pair);
  }
  return calls;
}

// For each symbol, the traits of everything that it can call.
std::vector<uint8_t> reached_traits(const ElfImage& image, const Symbols& symbols) {
  std::vector<uint8_t> traits(symbols.size());
  uint8_t all = 0;
  for (size_t i = 0; i < symbols.size(); ++i) {
    if (ELF64_ST_TYPE(symbols[i].entry.st_info) == STT_FUNC) all |= traits[i] = trait_of(symbols[i].name);
  }
  const std::optional<Calls> calls = all != 0 ? calls_in(image, symbols.size()) : std::nullopt;
  if (!calls) return std::vector<uint8_t>(symbols.size(), all);
  for (bool spread = true; spread;) {
    spread = false;
    for (const auto& [caller, callee] : *calls) {
      spread |= (traits[callee] & ~traits[caller]) != 0;
      traits[caller] |= traits[callee];
    }
  }
  return traits;
}

bool is_a_kernel(const ElfImage::Symbol& symbol) {
  return ELF64_ST_TYPE(symbol.entry.st_info) == STT_FUNC && (symbol.entry.st_other & is_kernel) != 0;
}

// A launch from the device shows as an indirect call.
std::vector<std::string> children_of(int32_t parent, const ElfImage& image, const Symbols& symbols) {
  const Calls calls = calls_in(image, symbols.size()).value_or(Calls());
  std::vector<int32_t> reached{parent};
  std::set<std::string> children;
  for (size_t next = 0; next < reached.size(); ++next) {
    for (const auto& [caller, callee] : calls) {
      if (caller != reached[next]) continue;
      if (is_a_kernel(symbols[callee])) children.emplace(symbols[callee].name);
      if (std::ranges::count(reached, callee) == 0) reached.push_back(callee);
    }
  }
  return {children.begin(), children.end()};
}

// After the note's header and owner come two 16-bit fields, and then 130 for CUDA 13.0.
int toolkit_version(const ElfImage& image) {
  constexpr size_t offset = 28;
  const auto note = std::ranges::find(image.sections(), ".note.nv.cuinfo", &ElfImage::Section::name);
  uint16_t version = 0;
  if (note != image.sections().end() && note->bytes.size() >= offset + sizeof(version)) {
    std::memcpy(&version, note->bytes.data() + offset, sizeof(version));
  }
  return version / 10 * 1000 + version % 10 * 10;
}

std::vector<DeviceVariable> writable_variables(const ElfImage& image, const Symbols& symbols) {
  std::vector<DeviceVariable> variables;
  for (const auto& [name, entry] : symbols) {
    const unsigned type = ELF64_ST_TYPE(entry.st_info);
    if ((type != STT_OBJECT && type != cuda_object) || entry.st_shndx >= image.sections().size()) continue;
    const bool is_literal = name.starts_with("$str") || name.starts_with("__unnamed_");
    if (entry.st_size == 0 || is_literal || !image.sections()[entry.st_shndx].name.starts_with(".nv.global")) continue;
    variables.push_back({std::string(name), (entry.st_other & is_managed) != 0});
  }
  return variables;
}

}  // namespace

void CubinIndex::add(std::string_view cubin) {
  const ElfImage image(cubin);
  const Symbols symbols = image.symbols(SHT_SYMTAB);
  const std::vector<uint8_t> traits = reached_traits(image, symbols);
  const auto variables = std::make_shared<const std::vector<DeviceVariable>>(writable_variables(image, symbols));
  const auto is_known = [&](const auto& known) {
    return std::ranges::equal(*known, *variables, {}, &DeviceVariable::name, &DeviceVariable::name);
  };

  const std::hash<std::string_view> hash;
  const std::lock_guard lock(m_mutex);
  m_cuda_version = std::max<int>(m_cuda_version, toolkit_version(image));
  for (size_t i = 0; i < symbols.size(); ++i) {
    if (!is_a_kernel(symbols[i])) continue;
    const auto [entry, is_new] = m_kernels.try_emplace(hash(symbols[i].name));
    KernelCode& code = entry->second;
    const size_t section = symbols[i].entry.st_shndx;
    const size_t text_hash = section < image.sections().size() ? hash(image.sections()[section].bytes) : 0;
    code.has_namesakes |= !is_new && code.text_hash != text_hash;
    code.prints |= (traits[i] & prints) != 0;
    code.uses_heap |= (traits[i] & uses_heap) != 0;
    code.launches_kernels |= (traits[i] & launches_kernels) != 0;
    if ((traits[i] & launches_kernels) != 0) code.children = children_of(static_cast<int32_t>(i), image, symbols);
    code.text_hash = text_hash;
    if (!variables->empty() && std::ranges::none_of(code.variables, is_known)) code.variables.push_back(variables);
  }
}

std::optional<KernelCode> CubinIndex::find(std::string_view kernel_name) const {
  const std::lock_guard lock(m_mutex);
  const auto found = m_kernels.find(std::hash<std::string_view>()(kernel_name));
  return found == m_kernels.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace dramlens::record
