// One launch of a kernel, with its own copy of the arguments, so that it can be made again.
#pragma once

#include <span>

#include "collectors/cuda/kernel_catalog.h"
#include "record/study/work.h"

namespace dramlens::collectors {

struct KernelLaunch {
  std::shared_ptr<Kernel> kernel;
  Dim3 grid{};
  Dim3 block{};
  uint32_t dynamic_shared_bytes = 0;
  std::vector<uint64_t> argument_words;  // as the kernel sees them, with zeros between
  size_t extra_bytes = 0;                // their size, if they came in one buffer
  std::vector<CUlaunchAttribute> attributes;
  std::optional<CUaccessPolicyWindow> window;

  // From a launch's configuration or a graph node's parameters.
  void set_geometry(const auto& source) {
    grid = {source.gridDimX, source.gridDimY, source.gridDimZ};
    block = {source.blockDimX, source.blockDimY, source.blockDimZ};
    dynamic_shared_bytes = source.sharedMemBytes;
  }
  // Takes them as cuLaunchKernel does.
  void set_arguments(void** parameters, void** extra);
  // Keeps those that shape the launch, but none that tie it to other work.
  void add_attribute(const CUlaunchAttribute& attribute);
  void clear_attributes();

  uint64_t geometry_hash() const;
  // Of everything but the pointers.
  uint64_t arguments_hash(const record::MemoryMap& memory) const;
  bool has_persisting_window() const { return window && window->hitProp == CU_ACCESS_PROPERTY_PERSISTING; }
  std::vector<record::Buffer> buffers(const record::MemoryMap& memory) const;
  // The words that may be addresses.
  std::vector<record::Pointer> pointers() const;

  void run(CUstream stream, const AddressRange* tagged) const;
};

// A window that leaves caching as it is, but lets the counters tell its accesses from the others.
CUaccessPolicyWindow tagging_window(AddressRange range);

}  // namespace dramlens::collectors
