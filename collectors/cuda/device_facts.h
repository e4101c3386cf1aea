// What a GPU is. Needs cuInit, but no context.
#pragma once

#include <cuda.h>

#include <string>

#include "profile/profile.h"

namespace dramlens::collectors {

int device_attribute(int ordinal, CUdevice_attribute attribute);

// Everything that the driver knows; not `id`, `chip` (see chip_name) or what note_other_users adds.
Device describe_device(int ordinal);

// Adds a display and other processes, as NVML sees them now. The caller is assumed to have a context on the GPU.
// True if anything was new.
bool note_other_users(Device& device);

// The newest CUDA that the driver supports: "13.0".
std::string driver_cuda_version();

}  // namespace dramlens::collectors
