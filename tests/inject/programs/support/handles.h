// One owner for each kind of CUDA handle that the programs use.
#pragma once

#include <cuda.h>

#include <source_location>

namespace programs {

// Ends the program, with status 1, unless the call succeeded.
void check(CUresult result, std::source_location where = std::source_location::current());
// For a call that is meant to fail.
void print_error(const char* label, CUresult result);

template <class Handle, CUresult (*destroy)(Handle)>
class Owned {
 public:
  Owned() = default;
  ~Owned() {
    if (m_handle != Handle{}) check(destroy(m_handle));
  }
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;

  operator Handle() const { return m_handle; }
  // For the call that makes the handle.
  Handle* out() { return &m_handle; }
  // Leaves it to the end of its context, or of the process.
  void abandon() { m_handle = Handle{}; }

 private:
  Handle m_handle{};
};

// Starts CUDA. Like the next, it becomes this thread's current context.
class PrimaryContext {
 public:
  explicit PrimaryContext(int ordinal = 0);
  ~PrimaryContext() { check(cuDevicePrimaryCtxRelease(m_device)); }
  PrimaryContext(const PrimaryContext&) = delete;
  PrimaryContext& operator=(const PrimaryContext&) = delete;

  operator CUcontext() const { return m_context; }

 private:
  CUdevice m_device = 0;
  CUcontext m_context = nullptr;
};

struct CreatedContext : Owned<CUcontext, cuCtxDestroy> {
  CreatedContext() { check(cuCtxCreate(out(), nullptr, 0, 0)); }
};

struct Stream : Owned<CUstream, cuStreamDestroy> {
  explicit Stream(unsigned flags = CU_STREAM_NON_BLOCKING) { check(cuStreamCreate(out(), flags)); }
};

struct Event : Owned<CUevent, cuEventDestroy> {
  Event() { check(cuEventCreate(out(), CU_EVENT_DISABLE_TIMING)); }
};

// By the name of its source in tests/fakes/kernels.
struct Module : Owned<CUmodule, cuModuleUnload> {
  explicit Module(const char* name = "plain");
  CUfunction kernel(const char* name) const;
};

struct Library : Owned<CUlibrary, cuLibraryUnload> {
  explicit Library(const char* name = "plain");
  // As the CUDA runtime passes it to a launch.
  CUfunction kernel(const char* name) const;
};

struct Array : Owned<CUarray, cuArrayDestroy> {
  Array(size_t words_in_a_row, size_t rows);
};

using DeviceMemory = Owned<CUdeviceptr, cuMemFree>;
using HostMemory = Owned<void*, cuMemFreeHost>;
using Graph = Owned<CUgraph, cuGraphDestroy>;

struct ExecutableGraph : Owned<CUgraphExec, cuGraphExecDestroy> {
  explicit ExecutableGraph(CUgraph graph) { check(cuGraphInstantiate(out(), graph, 0)); }
};

}  // namespace programs
