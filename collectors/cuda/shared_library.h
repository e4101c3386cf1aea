// Function tables filled from libraries opened at run time, so that dramlens starts on a machine without them.
#pragma once

#include <dlfcn.h>

// Two steps, so that a name which cuda.h maps to a versioned one is looked up under that version.
#define DRAMLENS_SYMBOL_NAME(name) #name
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a declarator.
#define DRAMLENS_DECLARE_FUNCTION(name) decltype(&::name) name = nullptr;
#define DRAMLENS_LOAD_FUNCTION(name) loader.load(table.name, DRAMLENS_SYMBOL_NAME(name));
// NOLINTEND(bugprone-macro-parentheses)

namespace dramlens::collectors {

struct FunctionLoader {
  void* library;
  const char* missing = nullptr;  // the last function that the library lacked

  template <class Function>
  void load(Function*& function, const char* name) {
    function = reinterpret_cast<Function*>(dlsym(library, name));
    if (function == nullptr) missing = name;
  }
};

}  // namespace dramlens::collectors
