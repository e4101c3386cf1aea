// Compiled with --default-stream per-thread, so its calls go to the driver's _ptsz entry points.
#include "tests/gpu/programs/bump.h"

using namespace samples;

BUMP_KERNEL(per_thread_stream)
CASE(per_thread_stream, "launches into the thread's own default stream") {
  const DeviceArray<unsigned> data(bump_words);
  repeat_launch([&] { per_thread_stream<<<bump_blocks, block_size>>>(data); });
  print_bumped(data);
}
