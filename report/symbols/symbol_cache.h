// The places that have been looked up for one run, kept beside its profiles. With them, the run keeps its names when
// the program is rebuilt or the folder goes to another machine.
#pragma once

#include <filesystem>

#include "report/symbols/code_places.h"

namespace dramlens::report {

class SymbolCache {
 public:
  // A missing or damaged cache is an empty one.
  explicit SymbolCache(const std::filesystem::path& run_folder);

  // Those of the addresses that are known or can be looked up, among others.
  const CodePlaces& places(const CodeFile& file, std::set<uint64_t> addresses);
  // If there is something new, and the folder can be written.
  void save() const;

 private:
  std::filesystem::path m_file;
  std::map<std::string, CodePlaces> m_by_identity;
  bool m_has_changed = false;
};

}  // namespace dramlens::report
