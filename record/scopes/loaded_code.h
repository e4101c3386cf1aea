// The host code that the loader has mapped into this process.
#pragma once

#include <cstdint>
#include <optional>

#include "profile/profile.h"

namespace dramlens::record {

struct LoadedCode {
  CodeFile file;
  uintptr_t bias = 0;  // from the file's addresses to the process's
};

std::optional<LoadedCode> code_at(uintptr_t address);

// After an unload, an address may belong to another file.
uint64_t library_unloads();
uint64_t library_loads();

// The path of the loaded library with this file name; empty if there is none.
std::string loaded_library(std::string_view file);

}  // namespace dramlens::record
