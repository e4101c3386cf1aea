#include "tests/fakes/machine/operation.h"

#include "tests/fakes/machine/code.h"
#include "tests/fakes/machine/failure.h"

namespace fake {
namespace {

std::vector<std::byte> arguments_in_extra(void** extra) {
  const std::byte* buffer = nullptr;
  size_t bytes = 0;
  for (; extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) buffer = static_cast<const std::byte*>(extra[1]);
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE) bytes = *static_cast<const size_t*>(extra[1]);
  }
  require(buffer != nullptr);
  return {buffer, buffer + bytes};
}

std::vector<std::byte> pack_arguments(const Twin& twin, void** values) {
  std::vector<std::byte> packed(twin.argument_bytes);
  for (const Twin::Parameter& parameter : twin.parameters) {
    std::memcpy(packed.data() + parameter.offset, *values++, parameter.bytes);
  }
  return packed;
}

}  // namespace

KernelLaunch make_launch(CUcontext context, const CUDA_KERNEL_NODE_PARAMS& parameters) {
  KernelLaunch launch{parameters};
  CUDA_KERNEL_NODE_PARAMS& shape = launch.shape;
  shape.func = function_in(context, shape.func != nullptr ? shape.func : reinterpret_cast<CUfunction>(shape.kern));
  const uint64_t threads = uint64_t{shape.blockDimX} * shape.blockDimY * shape.blockDimZ;
  require(threads != 0 && threads <= 1024 && shape.gridDimX != 0 && shape.gridDimY != 0 && shape.gridDimZ != 0);
  require(shape.sharedMemBytes <= static_cast<unsigned>(shape.func->most_dynamic_shared_bytes));
  require(shape.kernelParams == nullptr || shape.extra == nullptr);
  if (shape.extra != nullptr) launch.arguments = arguments_in_extra(shape.extra);
  if (shape.kernelParams != nullptr) launch.arguments = pack_arguments(*shape.func->twin, shape.kernelParams);
  require(launch.arguments.size() >= shape.func->twin->argument_bytes);
  shape.kernelParams = shape.extra = nullptr;
  return launch;
}

}  // namespace fake
