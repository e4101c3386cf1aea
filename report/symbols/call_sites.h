// Turns a profile's scopes into the names of its call sites and buffers.
#pragma once

#include "report/symbols/symbol_cache.h"

namespace dramlens::report {

class CallSites {
 public:
  // Gives each shape and window that has no name the innermost functions outside CUDA: "fill < main (app)".
  // A shape also gets its line, where the program was built with -g: "fill < main (app) at app.cu:12".
  void name(Profile& profile, const std::filesystem::path& profile_file);
  void save() const;

 private:
  std::map<std::filesystem::path, SymbolCache> m_by_folder;
};

}  // namespace dramlens::report
