// A module with a __managed__ variable.
#include "tests/fakes/kernels/grid_loop.h"

__managed__ unsigned managed_words[fake::variable_words];

extern "C" __global__ void bump_managed() {
  fake::bump_words(managed_words, fake::variable_words);
}
