// Kernels whose traffic follows from their sizes.
#include "tests/inject/programs/support/launch.h"

using namespace programs;

CASE(bump) {
  const Gpu gpu;
  gpu.bump_and_print(Words());
}

// The second number is the length of each array.
CASE(add) {
  const uint64_t count = argument(1, usual_words);
  const Gpu gpu;
  const Words left(2, count);
  const Words right(3, count);
  const Words sum(0, count);
  for (uint64_t i = 0; i < launches(); ++i) launch(gpu.module.kernel("add"), nullptr, left, right, sum, count);
  print_words("sum", sum, count);
}

// Each kernel needs what the one before it wrote, so a replay from the wrong snapshot, or a lost write, shows.
CASE(pipeline) {
  const Gpu gpu;
  const Words step;
  const Words total;
  launch(gpu.module.kernel("fill"), nullptr, step, usual_words, 10);
  for (uint64_t i = 0; i < launches(); ++i) {
    gpu.bump(step);
    launch(gpu.module.kernel("add"), nullptr, total, step, total, usual_words);
  }
  print_words("total", total);
}

CASE(two_sizes) {
  const Gpu gpu;
  const Words small;
  const Words large(0, 8 * usual_words);
  for (uint64_t i = 0; i < launches(); ++i) {
    gpu.bump(small);
    launch(gpu.module.kernel("bump"), nullptr, large, 8 * usual_words);
  }
  print_words("small", small);
  print_words("large", large, 8 * usual_words);
}

// An argument differs at each launch, as a seed does, and the traffic does not.
CASE(seeds) {
  const Gpu gpu;
  const Words data;
  for (uint64_t seed = 1; seed <= launches(); ++seed)
    launch(gpu.module.kernel("fill"), nullptr, data, usual_words, seed);
  print_words("data", data);
}

// Like launches cover so many words (the second number) until some launch (the third), and then so many (the fourth).
CASE(resized) {
  const Gpu gpu;
  const Words data(0, std::max(argument(1, 0), argument(3, 0)));
  const Description description(data, argument(1, 0));
  for (uint64_t i = 0; i < launches(); ++i) {
    if (i == argument(2, 0)) description.change(data, argument(3, 0));
    launch(gpu.module.kernel("bump_described"), nullptr, description);
  }
  print_words("data", data, 1);
}

// Each launch covers 4 KiB more than the last.
CASE(growing) {
  constexpr uint64_t growth = 1024;
  const Gpu gpu;
  const Words data(0, usual_words + launches() * growth);
  const Description description(data);
  for (uint64_t i = 0; i < launches(); ++i) {
    description.change(data, usual_words + i * growth);
    launch(gpu.module.kernel("bump_described"), nullptr, description);
  }
  print_words("data", data);
}
