#include <array>
#include <stdexcept>

#include "collectors/cuda/primary_context.h"
#include "collectors/machine/gpu_access.h"
#include "collectors/machine/word_array.h"

namespace dramlens::collectors {
namespace {

constexpr unsigned block_size = 256;
// Enough for a study in place, which takes launches of the program's own for each pass and each buffer.
constexpr int launches = 400;

// c[i] = a[i] + b[i]. As PTX, the driver compiles it for any GPU.
constexpr const char* kernel_source = R"(
.version 6.3
.target sm_50
.address_size 64

.visible .entry dramlens_self_test(.param .u64 a, .param .u64 b, .param .u64 c)
{
  .reg .u32 %block, %width, %thread, %index, %left, %right, %sum;
  .reg .u64 %offset, %array;

  mov.u32 %block, %ctaid.x;
  mov.u32 %width, %ntid.x;
  mov.u32 %thread, %tid.x;
  mad.lo.u32 %index, %block, %width, %thread;
  mul.wide.u32 %offset, %index, 4;

  ld.param.u64 %array, [a];
  cvta.to.global.u64 %array, %array;
  add.u64 %array, %array, %offset;
  ld.global.u32 %left, [%array];

  ld.param.u64 %array, [b];
  cvta.to.global.u64 %array, %array;
  add.u64 %array, %array, %offset;
  ld.global.u32 %right, [%array];

  add.u32 %sum, %left, %right;
  ld.param.u64 %array, [c];
  cvta.to.global.u64 %array, %array;
  add.u64 %array, %array, %offset;
  st.global.u32 [%array], %sum;
  ret;
}
)";

}  // namespace

void run_self_test_kernel(int gpu) {
  const PrimaryContext context(gpu);
  const CurrentContext current(context.get());
  const Module module(kernel_source);
  CUfunction kernel = module.function(self_test_kernel);

  Words words = distinct_words(self_test_words);
  const WordArray a(words);
  const WordArray b(words);
  const WordArray c{Words(self_test_words)};
  std::array addresses{a.address(), b.address(), c.address()};
  std::array<void*, 3> arguments{&addresses[0], &addresses[1], &addresses[2]};
  for (int launch = 0; launch < launches; ++launch) {
    check(driver().cuLaunchKernel(kernel, self_test_words / block_size, 1, 1, block_size, 1, 1, 0, nullptr,
                                  arguments.data(), nullptr));
    check(driver().cuCtxSynchronize());
  }
  for (uint32_t& word : words) word += word;
  if (c.download() != words) throw std::runtime_error("the kernel's sums are wrong");
}

}  // namespace dramlens::collectors
