// The test kernels that need nothing of their module. test_twins.cpp has their twins.
#include <cstdio>

#include "tests/fakes/kernels/grid_loop.h"

using namespace fake;

extern "C" __global__ void bump(unsigned* data, uint64_t count) {
  bump_words(data, count);
}

extern "C" __global__ void add(const unsigned* left, const unsigned* right, unsigned* sum, uint64_t count) {
  for_each_index(count, [=](uint64_t i) { sum[i] = left[i] + right[i]; });
}

extern "C" __global__ void add_three(const unsigned* a, const unsigned* b, const unsigned* c, unsigned* sum,
                                     uint64_t count) {
  for_each_index(count, [=](uint64_t i) { sum[i] = a[i] + b[i] + c[i]; });
}

// `count` is that of the narrow words.
extern "C" __global__ void widen(const unsigned* narrow, uint64_t* wide, uint64_t count) {
  for_each_index(count, [=](uint64_t i) { wide[i] = narrow[i]; });
}

// Rewrites all of the words, and changes the first.
extern "C" __global__ void bump_first(volatile unsigned* data, uint64_t count) {
  for_each_index(count, [=](uint64_t i) { data[i] = data[i] + (i == 0 ? 1 : 0); });
}

extern "C" __global__ void fill(unsigned* data, uint64_t count, unsigned value) {
  for_each_index(count, [=](uint64_t i) { data[i] = value; });
}

// Its arguments do not show which memory it changes, or how much.
extern "C" __global__ void bump_described(const uint64_t* address_and_count) {
  bump_words(reinterpret_cast<unsigned*>(address_and_count[0]), address_and_count[1]);
}

extern "C" __global__ void bump_and_print(unsigned* data, uint64_t count) {
  bump_words(data, count);
  if (blockIdx.x == 0 && threadIdx.x == 0) printf("the first word is %u\n", data[0]);
}

// For one thread. Adds 1 to `seen` if the flag is raised within the limit.
extern "C" __global__ void await_flag(const volatile unsigned* flag, unsigned* seen, int64_t limit_ns) {
  const auto now_ns = [] {
    int64_t time = 0;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
  };
  const int64_t start_ns = now_ns();
  while (*flag == 0 && now_ns() - start_ns < limit_ns) continue;
  *seen += *flag != 0 ? 1 : 0;
}
