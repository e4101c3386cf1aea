// The sections and symbols of a cubin. A damaged one gives fewer of them.
// Not libelf: its static archives cannot go into a shared library, and the program may have loaded another version.
#pragma once

#include <elf.h>

#include <string_view>
#include <vector>

namespace dramlens::record {

class ElfImage {
 public:
  struct Section {
    std::string_view name;
    std::string_view bytes;  // empty if they are not in the image
    Elf64_Shdr header;
  };
  struct Symbol {
    std::string_view name;
    Elf64_Sym entry;
  };

  // Borrows `bytes`.
  explicit ElfImage(std::string_view bytes);

  const std::vector<Section>& sections() const { return m_sections; }
  // In the order of the first table of this type: SHT_SYMTAB or SHT_DYNSYM.
  std::vector<Symbol> symbols(uint32_t table_type) const;

 private:
  std::vector<Section> m_sections;
};

}  // namespace dramlens::record
