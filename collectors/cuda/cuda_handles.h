// One owner for each kind of CUDA handle. Each is made and destroyed with its context current.
#pragma once

#include <utility>

#include "collectors/cuda/driver.h"

namespace dramlens::collectors {

template <class Handle, auto destroy>
class Owned {
 public:
  Owned(Owned&& other) noexcept : m_handle(std::exchange(other.m_handle, Handle{})) {}
  Owned& operator=(Owned&& other) noexcept {
    std::swap(m_handle, other.m_handle);
    return *this;
  }
  // NOLINTNEXTLINE(bugprone-exception-escape): a handle exists only once the driver has been opened.
  ~Owned() {
    if (m_handle != Handle{}) (driver().*destroy)(m_handle);
  }

  Handle get() const { return m_handle; }
  // For a handle that went with its context.
  void forget() { m_handle = Handle{}; }

 protected:
  Owned() = default;
  Handle* address() { return &m_handle; }

 private:
  Handle m_handle{};
};

struct DeviceMemory : Owned<CUdeviceptr, &Driver::cuMemFree> {
  explicit DeviceMemory(size_t bytes) { check(driver().cuMemAlloc(address(), bytes)); }
};

// Does not synchronise with the program's default stream.
struct Stream : Owned<CUstream, &Driver::cuStreamDestroy> {
  Stream() { check(driver().cuStreamCreate(address(), CU_STREAM_NON_BLOCKING)); }
};

struct Event : Owned<CUevent, &Driver::cuEventDestroy> {
  explicit Event(unsigned flags = CU_EVENT_DISABLE_TIMING) { check(driver().cuEventCreate(address(), flags)); }
};

struct Module : Owned<CUmodule, &Driver::cuModuleUnload> {
  explicit Module(const void* image) { check(driver().cuModuleLoadData(address(), image)); }

  CUfunction function(const char* name) const {
    CUfunction function = nullptr;
    check(driver().cuModuleGetFunction(&function, get(), name));
    return function;
  }
};

// Makes a context current on this thread for a scope.
class CurrentContext {
 public:
  explicit CurrentContext(CUcontext context) : m_driver(driver()) { check(m_driver.cuCtxPushCurrent(context)); }
  ~CurrentContext() {
    CUcontext popped = nullptr;
    m_driver.cuCtxPopCurrent(&popped);
  }
  CurrentContext(const CurrentContext&) = delete;
  CurrentContext& operator=(const CurrentContext&) = delete;

 private:
  const Driver& m_driver;
};

// Within this scope, calls on this thread do not invalidate a stream capture merely by happening during it.
class RelaxedCapture {
 public:
  RelaxedCapture() : m_driver(driver()) { m_driver.cuThreadExchangeStreamCaptureMode(&m_mode); }
  ~RelaxedCapture() { m_driver.cuThreadExchangeStreamCaptureMode(&m_mode); }
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;

 private:
  const Driver& m_driver;
  CUstreamCaptureMode m_mode = CU_STREAM_CAPTURE_MODE_RELAXED;
};

}  // namespace dramlens::collectors
