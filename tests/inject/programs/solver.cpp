// A loop whose lines share a kernel, built with optimisation and -g. Comments name the lines for the tests.
#include "tests/inject/programs/support/launch.h"

using namespace programs;

namespace {

[[gnu::noinline]] CUdeviceptr allocate() {
  CUdeviceptr address = 0;
  check(cuMemAlloc(&address, usual_bytes));
  set_words(address, 1);
  return address;
}

// As nvcc makes one for each kernel, it has the kernel's name.
[[gnu::always_inline]] inline void add(CUfunction kernel, CUdeviceptr left, CUdeviceptr right, CUdeviceptr sum) {
  Arguments arguments(left, right, sum, usual_words);
  check(cuLaunchKernel(kernel, usual_blocks, 1, 1, usual_threads, 1, 1, 0, nullptr, arguments.pointers(), nullptr));
}

[[gnu::noinline]] void iterate(CUfunction kernel, CUdeviceptr x, CUdeviceptr p, CUdeviceptr r) {
  add(kernel, x, p, x);  // update x
  add(kernel, r, r, r);  // update r
}

}  // namespace

int main() {
  const Gpu gpu;
  const CUdeviceptr x = allocate();  // x
  const CUdeviceptr p = allocate();  // p
  const CUdeviceptr r = allocate();  // r
  for (int i = 0; i < 20; ++i) iterate(gpu.module.kernel("add"), x, p, r);
  print_words("x", x);
}
