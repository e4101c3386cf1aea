#pragma once

#include "collectors/cuda/driver.h"

namespace dramlens::collectors {

// A reference to the context that the CUDA runtime would use on a GPU.
class PrimaryContext {
 public:
  explicit PrimaryContext(int ordinal) : m_driver(driver()) {
    check(m_driver.cuInit(0));
    check(m_driver.cuDeviceGet(&m_device, ordinal));
    check(m_driver.cuDevicePrimaryCtxRetain(&m_context, m_device));
  }
  ~PrimaryContext() { m_driver.cuDevicePrimaryCtxRelease(m_device); }
  PrimaryContext(const PrimaryContext&) = delete;
  PrimaryContext& operator=(const PrimaryContext&) = delete;

  [[nodiscard]] CUcontext get() const { return m_context; }
  [[nodiscard]] CUdevice device() const { return m_device; }

 private:
  const Driver& m_driver;
  CUdevice m_device = 0;
  CUcontext m_context = nullptr;
};

}  // namespace dramlens::collectors
