#include "tests/inject/programs/support/launch.h"

using namespace programs;

// A rank of a job. Its second kernel waits for as many milliseconds as its second number says.
CASE(straggler) {
  const Gpu gpu;
  const Words data;
  const Words never(0, 1);
  const Words seen(0, 1);
  gpu.bump_and_print(data);
  gpu.await_flag(never, seen, std::chrono::milliseconds(argument(1, 0)), nullptr);
  print_words("seen", seen, 1);
}
