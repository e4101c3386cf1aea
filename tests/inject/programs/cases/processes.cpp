// Programs with more than one process.
#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>

#include "tests/inject/programs/support/launch.h"
#include "tests/inject/programs/support/process.h"

using namespace programs;

// The child runs the exit handlers that it inherited, while its parent's replay is waiting.
// It writes no coverage afterwards: that allocates, and another thread may have held AddressSanitizer's lock
// at the fork.
CASE(fork_and_exit) {
  static const pid_t parent = getpid();
  on_exit(
      [](int status, void*) {
        if (getpid() != parent) _exit(status);
      },
      nullptr);
  const Gpu gpu;
  const Words data;
  gpu.bump(data);
  const pid_t child = fork();
  if (child == 0) std::exit(cuCtxSynchronize() == CUDA_ERROR_NOT_INITIALIZED ? 3 : 4);
  print_status_of(child);
  gpu.bump_and_print(data);
}

// Both use the GPU, one after the other.
CASE(fork_before_cuda) {
  const pid_t child = fork();
  if (child != 0) print_status_of(child);
  const Gpu gpu;
  gpu.bump_and_print(Words());
}

CASE(exec) {
  const Gpu gpu;
  const Words data;
  gpu.bump_and_print(data);
  wait_for_test();
  become_case({"add"});
}

// The child starts while its parent has the GPU's counters.
CASE(spawn) {
  const Gpu gpu;
  const Words data;
  gpu.bump(data);
  print_status_of(spawn_case({"add"}));
  gpu.bump_and_print(data);
}

// The child doubles the parent's words, between two launches of the parent.
CASE(ipc) {
  const Gpu gpu;
  const Words data;
  launch(gpu.module.kernel("fill"), nullptr, data, usual_words, 10);
  check(cuCtxSynchronize());
  CUipcMemHandle handle{};
  check(cuIpcGetMemHandle(&handle, data));
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0 || write(ends[1], &handle, sizeof(handle)) != sizeof(handle)) std::abort();
  print_status_of(spawn_case({"ipc_child"}, ends[0]));
  gpu.bump_and_print(data);
}

CASE(ipc_child) {
  CUipcMemHandle handle{};
  if (read(STDIN_FILENO, &handle, sizeof(handle)) != sizeof(handle)) std::abort();
  const Gpu gpu;
  Owned<CUdeviceptr, cuIpcCloseMemHandle> data;
  check(cuIpcOpenMemHandle(data.out(), handle, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
  launch(gpu.module.kernel("add"), nullptr, data, data, data, usual_words);
  check(cuCtxSynchronize());
}
