// Whether this user can count on these GPUs.
#include <cupti_profiler_target.h>
#include <cupti_target.h>

#include "tests/fakes/cupti/call.h"
#include "tests/fakes/cupti/metrics.h"
#include "tests/fakes/machine/gpu.h"
#include "tests/fakes/machine/quirks.h"

using namespace fake;

CUptiResult cuptiProfilerInitialize(CUpti_Profiler_Initialize_Params* /*parameters*/) {
  return cupti_call([] { require(!has(Quirk::no_permission), CUPTI_ERROR_INSUFFICIENT_PRIVILEGES); });
}

CUptiResult cuptiProfilerDeviceSupported(CUpti_Profiler_DeviceSupported_Params* parameters) {
  return cupti_call([&] {
    gpu_at(parameters->cuDevice);
    constexpr auto supported = CUPTI_PROFILER_CONFIGURATION_SUPPORTED;
    parameters->sli = parameters->vGpu = parameters->confidentialCompute = parameters->cmp = parameters->wsl =
        supported;
    parameters->architecture = has(Quirk::unsupported_gpu) ? CUPTI_PROFILER_CONFIGURATION_UNSUPPORTED : supported;
    parameters->isSupported = parameters->architecture;
  });
}

CUptiResult cuptiDeviceGetChipName(CUpti_Device_GetChipName_Params* parameters) {
  return cupti_call([&] {
    gpu_at(static_cast<CUdevice>(parameters->deviceIndex));
    parameters->pChipName = chip_name;
  });
}
