// NVTX's callbacks. Each library of the program that uses NVTX has tables of its own to fill.
#pragma once

#include <nvtx3/nvToolsExt.h>

#include <string>

namespace dramlens::collectors {

// For ranges and marks. False if this NVTX is not understood.
bool install_nvtx_hooks(NvtxGetExportTableFunc_t export_table);
// For the names of memory. `module` is an nvtxExtModuleInfo_t, of any extension.
void install_nvtx_memory_hooks(void* module);

std::string nvtx_text(int32_t message_type, const nvtxMessageValue_t& message);

}  // namespace dramlens::collectors
