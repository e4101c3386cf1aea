// How the library gets into a program.
#include <dlfcn.h>

#include <cstdlib>
#include <cstring>

#include "collectors/hooks/nvtx_hooks.h"
#include "inject/session.h"

namespace {

// Under LD_PRELOAD, this tells the driver and NVTX where we are. They look only when the program first uses them.
[[gnu::constructor]] void announce_if_preloaded() {
  const char* preloaded = std::getenv("LD_PRELOAD");
  Dl_info self{};
  if (preloaded == nullptr || dladdr(reinterpret_cast<void*>(&announce_if_preloaded), &self) == 0) return;
  const char* slash = std::strrchr(self.dli_fname, '/');
  if (std::strstr(preloaded, slash != nullptr ? slash + 1 : self.dli_fname) == nullptr) return;
  setenv("CUDA_INJECTION64_PATH", self.dli_fname, 0);
  setenv("NVTX_INJECTION64_PATH", self.dli_fname, 0);
}

}  // namespace

// The driver calls this from cuInit.
extern "C" [[gnu::visibility("default")]] int InitializeInjection() {
  dramlens::inject::start_session();
  return 1;
}

// Each library that uses NVTX calls this once.
extern "C" [[gnu::visibility("default")]] int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t export_table) {
  return dramlens::collectors::install_nvtx_hooks(export_table) ? 1 : 0;
}

// And this once for each extension. After a 0 for the payload extension, NVTX calls every domain disabled.
extern "C" [[gnu::visibility("default")]] int InitializeInjectionNvtxExtension(void* module) {
  dramlens::collectors::install_nvtx_memory_hooks(module);
  return 1;
}
