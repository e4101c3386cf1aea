// Every function in CUPTI's table exists, so that a tool can look it up. Those that no other file defines say so.
#include "tests/fakes/machine/failure.h"

#define DRIVER_FUNCTION(name, id)                                   \
  extern "C" [[gnu::weak]] void unmodelled_##name() __asm__(#name); \
  void unmodelled_##name() {                                        \
    fake::fail(#name " is not modelled");                           \
  }

#include "driver_functions.inc"
