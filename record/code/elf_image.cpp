#include "record/code/elf_image.h"

#include <algorithm>
#include <cstring>

namespace dramlens::record {
namespace {

std::string_view slice(std::string_view bytes, uint64_t offset, uint64_t size) {
  return offset <= bytes.size() && size <= bytes.size() - offset ? bytes.substr(offset, size) : std::string_view();
}

// All zeros if it lies outside `bytes`.
template <class Record>
Record read(std::string_view bytes, uint64_t offset) {
  Record record{};
  const std::string_view source = slice(bytes, offset, sizeof(Record));
  if (!source.empty()) std::memcpy(&record, source.data(), sizeof(Record));
  return record;
}

std::string_view string_at(std::string_view table, uint64_t offset) {
  const std::string_view rest = table.substr(std::min<uint64_t>(offset, table.size()));
  return rest.substr(0, rest.find('\0'));
}

}  // namespace

ElfImage::ElfImage(std::string_view bytes) {
  const auto file = read<Elf64_Ehdr>(bytes, 0);
  if (!bytes.starts_with(ELFMAG) || file.e_ident[EI_CLASS] != ELFCLASS64) return;
  // With very many sections, the counts move into the first section's header.
  const auto first = read<Elf64_Shdr>(bytes, file.e_shoff);
  const uint64_t count = file.e_shnum != 0 ? file.e_shnum : first.sh_size;
  const uint64_t names = file.e_shstrndx != SHN_XINDEX ? file.e_shstrndx : first.sh_link;
  if (names >= count || count > bytes.size() / sizeof(Elf64_Shdr)) return;
  for (uint64_t i = 0; i < count; ++i) {
    const auto header = read<Elf64_Shdr>(bytes, file.e_shoff + i * sizeof(Elf64_Shdr));
    m_sections.push_back({{}, slice(bytes, header.sh_offset, header.sh_size), header});
  }
  for (Section& section : m_sections) section.name = string_at(m_sections[names].bytes, section.header.sh_name);
}

std::vector<ElfImage::Symbol> ElfImage::symbols(uint32_t table_type) const {
  const auto table = std::ranges::find(m_sections, table_type, [](const Section& s) { return s.header.sh_type; });
  if (table == m_sections.end() || table->header.sh_link >= m_sections.size()) return {};
  std::vector<Symbol> symbols;
  for (size_t at = 0; at + sizeof(Elf64_Sym) <= table->bytes.size(); at += sizeof(Elf64_Sym)) {
    const auto entry = read<Elf64_Sym>(table->bytes, at);
    symbols.push_back({string_at(m_sections[table->header.sh_link].bytes, entry.st_name), entry});
  }
  return symbols;
}

}  // namespace dramlens::record
