// Turns a profile's scopes into the names of its call sites and buffers.
#pragma once

#include "report/symbols/symbol_cache.h"

namespace dramlens::report {

// Empty for a scope of another kind.
struct NativeFrame {
  Id parent = 0;
  std::string file;
  uint64_t address = 0;
  CodePlace place;

  // It belongs to CUDA's runtime or the C library.
  bool is_plumbing() const;
};

// A header of CUDA, Thrust or the standard library, or what nvcc generates.
bool is_library_source(std::string_view file);

class CallSites {
 public:
  // Gives each shape and window that has no name the innermost functions outside CUDA: "fill < main (app)".
  // A shape also gets its line, where the program was built with -g: "fill < main (app) at app.cu:12".
  // Those of Python are left alone. Returns the frames, by scope id less one.
  std::vector<NativeFrame> name(Profile& profile, const std::filesystem::path& profile_file);
  void save() const;

 private:
  std::map<std::filesystem::path, SymbolCache> m_by_folder;
};

}  // namespace dramlens::report
