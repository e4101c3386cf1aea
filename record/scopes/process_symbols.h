// Functions and variables of the program's own libraries. Each lookup takes the loader's lock.
#pragma once

#include <dlfcn.h>

#include <string>
#include <type_traits>

#include "base/problem.h"

namespace dramlens::record {

template <class T>
T* process_symbol(const char* name, void* library = RTLD_DEFAULT) {
  return reinterpret_cast<T*>(dlsym(library, name));
}

// Throws the Problem "scopes" if it is missing.
template <class T>
void require_symbol(T*& pointer, const char* name, void* library = RTLD_DEFAULT) {
  pointer = process_symbol<T>(name, library);
  if (pointer == nullptr) {
    throw Problem("scopes",
                  std::string("some lines, modules or operators are missing: the program lacks ") + name + ".");
  }
}

}  // namespace dramlens::record
