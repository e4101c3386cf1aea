// Programs that use up the GPU's memory, or fault.
#include <cstdio>

#include "tests/inject/programs/support/launch.h"

using namespace programs;

namespace {

size_t free_bytes() {
  size_t free = 0;
  size_t total = 0;
  check(cuMemGetInfo(&free, &total));
  return free;
}

}  // namespace

// The second number is how many KiB it leaves free.
CASE(crowded) {
  const Gpu gpu;
  const Words data;
  DeviceMemory rest;
  check(cuMemAlloc(rest.out(), free_bytes() - (argument(1, 0) << 10U)));
  gpu.bump_and_print(data);
}

// After a kernel, it takes all the memory that was free before.
CASE(takes_all_memory) {
  const Gpu gpu;
  const Words data;
  const size_t before = free_bytes();
  gpu.bump(data);
  std::printf("lost bytes: %zu\n", before - free_bytes());
  DeviceMemory rest;
  DeviceMemory more;
  print_error("all", cuMemAlloc(rest.out(), before));
  print_error("more", cuMemAlloc(more.out(), before));
  print_words("data", data);
}

// The first number is how many sound launches come before the one that faults.
CASE(fault) {
  const PrimaryContext context;
  Module module;
  Words data;
  for (uint64_t i = 0; i < launches(); ++i) launch(module.kernel("bump"), nullptr, data, usual_words);
  launch(module.kernel("fill"), nullptr, 0, usual_words, 7);
  print_error("wait", cuCtxSynchronize());
  print_error("next call", cuMemsetD32(data, 0, 1));
  module.abandon();
  data.abandon();
}

// Nothing has run on the GPU before, and the context is still there at exit.
CASE(fault_first) {
  static const Gpu& gpu = *new Gpu();
  DeviceMemory unused;
  check(cuMemAlloc(unused.out(), usual_bytes));
  unused.abandon();
  launch(gpu.module.kernel("fill"), nullptr, 0, usual_words, 7);
  print_error("wait", cuCtxSynchronize());
}
