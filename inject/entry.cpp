// How the library gets into a program.
#include <dlfcn.h>

#include <cstdlib>
#include <cstring>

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
  dramlens::inject::Session::start();
  return 1;
}
