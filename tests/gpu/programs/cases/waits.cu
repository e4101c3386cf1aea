// Kernels that wait for something. Each gives up after a few seconds, and its case then prints released=0.
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/gpu/programs/bump.h"

using namespace samples;

constexpr uint64_t ns_per_second = 1000000000;
constexpr uint64_t patience_ns = 4 * ns_per_second;

__device__ static uint64_t now_ns() {
  uint64_t ns = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns));
  return ns;
}

// Adds one to `released` if the flag was raised in time.
__device__ static void await(const volatile unsigned* flag, unsigned* released) {
  const uint64_t start = now_ns();
  while (*flag == 0 && now_ns() - start < patience_ns) __nanosleep(1000);
  *released += *flag;
}

#define WAITING_KERNEL(name)                                                \
  __global__ void name(const volatile unsigned* flag, unsigned* released) { \
    await(flag, released);                                                  \
  }

// Loading a kernel at its first launch can wait for the kernels that are running.
template <typename Kernel>
static void load(Kernel kernel) {
  cudaFuncAttributes attributes{};
  CHECK(cudaFuncGetAttributes(&attributes, kernel));
}

static void print_released(const DeviceArray<unsigned>& released) {
  finish();
  unsigned count = 0;
  CHECK(cudaMemcpy(&count, released, sizeof(count), cudaMemcpyDeviceToHost));
  print({{"launches", 1}, {"released", count}});
}

WAITING_KERNEL(wait_for_stream)
__global__ void raise_flag(volatile unsigned* flag) {
  *flag = 1;
}
CASE(wait_for_stream, "a kernel waits for a later one in another stream") {
  const DeviceArray<unsigned> flag(1, Contents::zeros);
  const DeviceArray<unsigned> released(1, Contents::zeros);
  const Stream waiting = make_stream();
  const Stream raising = make_stream();
  load(raise_flag);
  wait_for_stream<<<1, 1, 0, waiting>>>(flag, released);
  raise_flag<<<1, 1, 0, raising>>>(flag);
  print_released(released);
}

WAITING_KERNEL(wait_with_queue)
__global__ void queued_behind(unsigned* released) {
  *released *= 2;
}
__global__ void raise_flag_last(volatile unsigned* flag) {
  *flag = 1;
}
CASE(wait_with_queue, "A waits for C while B is queued behind A; B doubles A's result") {
  const DeviceArray<unsigned> flag(1, Contents::zeros);
  const DeviceArray<unsigned> released(1, Contents::zeros);
  const Stream waiting = make_stream();
  const Stream raising = make_stream();
  load(queued_behind);
  load(raise_flag_last);
  wait_with_queue<<<1, 1, 0, waiting>>>(flag, released);
  queued_behind<<<1, 1, 0, waiting>>>(released);
  raise_flag_last<<<1, 1, 0, raising>>>(flag);
  print_released(released);
}

WAITING_KERNEL(wait_for_host)
CASE(wait_for_host, "a kernel waits for a store that the host makes after the launch returns") {
  const auto flag = mapped_host_array<unsigned>(1);
  const DeviceArray<unsigned> released(1, Contents::zeros);
  wait_for_host<<<1, 1>>>(flag, released);
  *static_cast<volatile unsigned*>(flag.get()) = 1;
  print_released(released);
}

WAITING_KERNEL(wait_for_process)
CASE(wait_for_process, "a kernel waits for another process, which waits for the launch to return") {
  struct Shared {
    volatile unsigned launched;
    volatile unsigned flag;
  };
  const size_t page = getpagesize();
  void* memory = mmap(nullptr, page, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  CHECK(memory == MAP_FAILED);
  auto* shared = static_cast<Shared*>(memory);
  const pid_t child = fork();
  CHECK(child < 0);
  if (child == 0) {
    for (int ms = 0; ms < 10000 && shared->launched == 0; ++ms) usleep(1000);
    shared->flag = 1;
    _exit(0);
  }
  const DeviceArray<unsigned> released(1, Contents::zeros);
  Shared* on_device = nullptr;
  CHECK(cudaHostRegister(memory, page, cudaHostRegisterMapped));
  CHECK(cudaHostGetDevicePointer(&on_device, memory, 0));
  wait_for_process<<<1, 1>>>(&on_device->flag, released);
  shared->launched = 1;
  print_released(released);
  waitpid(child, nullptr, 0);
  CHECK(cudaHostUnregister(memory));
  munmap(memory, page);
}

__global__ void long_kernel(unsigned* runs, uint64_t duration_ns) {
  const uint64_t start = now_ns();
  while (now_ns() - start < duration_ns) __nanosleep(1000);
  *runs += 1;
}
static void run_for(unsigned seconds) {
  const DeviceArray<unsigned> runs(1, Contents::zeros);
  long_kernel<<<1, 1>>>(runs, seconds * ns_per_second);
  finish();
  print({{"seconds", seconds}, {"checksum", runs.checksum()}});  // the checksum of one word is that word
}
CASE(one_second, "a kernel that runs for 1 s") {
  run_for(1);
}
SEPARATE_CASE(three_seconds, "a kernel that runs for 3 s") {
  run_for(3);
}

SEPARATE_CASE(thirty_seconds, "a kernel that runs for 30 s") {
  run_for(30);
}
