// Functions and lines of host code, from a file's symbols and debugging information.
#pragma once

#include <map>
#include <set>
#include <string>

#include "profile/profile.h"

namespace dramlens::report {

struct SourcePlace {
  std::string function;
  std::string file;
  int line = 0;
};

// Each is empty if the file does not tell.
struct CodePlace {
  std::string function;
  bool is_of_library = false;        // in the namespace of Thrust, CUB, the standard library or PyTorch
  std::vector<SourcePlace> sources;  // innermost first: the inlined functions, and then `function`
};

using CodePlaces = std::map<uint64_t, CodePlace>;

// Without scope, types or arguments.
std::string host_function_name(std::string_view symbol);

// A place for each address; none at all if the file is gone, or is not the build that was recorded.
CodePlaces read_code_places(const CodeFile& file, const std::set<uint64_t>& addresses);

}  // namespace dramlens::report
