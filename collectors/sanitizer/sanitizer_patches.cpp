// Puts the patches of access_patches.cu into modules, and takes them out again.
#include <map>
#include <mutex>
#include <set>
#include <utility>

#include "base/own_stack.h"
#include "base/problem.h"
#include "collectors/cuda/cuda_handles.h"
#include "collectors/sanitizer/sanitizer.h"
#include "collectors/sanitizer/sanitizer_library.h"

asm(".pushsection .rodata\n"
    ".balign 16\n"
    ".hidden dramlens_patches\n"
    ".global dramlens_patches\n"
    "dramlens_patches: .incbin \"" DRAMLENS_PATCHES
    "\"\n"
    ".popsection");
extern "C" const char dramlens_patches[];

namespace dramlens::collectors {
namespace {

// The lock is a leaf: the Sanitizer is never called under it.
struct PatchedCode {
  std::mutex mutex;
  std::set<CUcontext> contexts;  // that have the patches' own code
  std::map<CUmodule, CUcontext> modules;
};

PatchedCode& patched_code() {
  // Never destroyed: callbacks arrive during exit.
  static auto& only = *new PatchedCode();
  return only;
}

thread_local PatchOrder* this_threads_order = nullptr;

bool is_patched(CUmodule module) {
  const std::lock_guard lock(patched_code().mutex);
  return patched_code().modules.contains(module);
}

void load_patches(CUcontext context) {
  PatchedCode& code = patched_code();
  if (const std::lock_guard lock(code.mutex); code.contexts.contains(context)) return;
  check(sanitizer().sanitizerAddPatches(dramlens_patches, context), "load the patches");
  const std::lock_guard lock(code.mutex);
  code.contexts.insert(context);
}

void patch_module(CUcontext context, CUmodule module) {
  // The Sanitizer wants these calls one at a time in the whole process.
  static auto& one_at_a_time = *new std::mutex();
  const std::lock_guard turn(one_at_a_time);
  const SanitizerLibrary& api = sanitizer();
  load_patches(context);
  check(api.sanitizerPatchInstructions(SANITIZER_INSTRUCTION_GLOBAL_MEMORY_ACCESS, module, "dramlens_on_access"),
        "patch loads and stores");
  check(api.sanitizerPatchInstructions(SANITIZER_INSTRUCTION_MEMCPY_ASYNC, module, "dramlens_on_async_copy"),
        "patch asynchronous copies");
  // By number, since CUDA 12.6's headers lack the last two. An older library refuses them.
  constexpr std::pair<int, const char*> bulk_copies[] = {
      {30, "dramlens_on_bulk_load"}, {35, "dramlens_on_bulk_store"}, {37, "dramlens_on_bulk_store"}};
  for (const auto& [id, patch] : bulk_copies) {
    api.sanitizerPatchInstructions(static_cast<Sanitizer_InstructionId>(id), module, patch);
  }
  check(api.sanitizerPatchModule(module), "patch its module");
  const std::lock_guard lock(patched_code().mutex);
  patched_code().modules[module] = context;
}

void set_log(const Sanitizer_LaunchData& launch, CUdeviceptr log) {
  check(sanitizer().sanitizerSetLaunchCallbackData(launch.hLaunch, launch.function, launch.hStream,
                                                   reinterpret_cast<const void*>(log)),
        "give a launch its log");
}

}  // namespace

void order_patch(PatchOrder* order) {
  this_threads_order = nullptr;
  if (order == nullptr) return;
  try {
    const CurrentContext current(order->context);
    const auto patch = [order] {
      if (!is_patched(order->module)) patch_module(order->context, order->module);
    };
    has_little_stack() ? OwnStack().run(patch) : patch();
    order->kernel_code = code_of_function(order->module, order->kernel_name).value_or(AddressRange());
    this_threads_order = order;
  } catch (const Problem& problem) {
    order->failure = problem.what();
  }
}

// Patching here would never return, unless the launch is in the default stream.
void prepare_launch(const Sanitizer_LaunchData& launch) {
  PatchOrder* order = this_threads_order;
  // The driver may launch kernels of its own within the call.
  if (order == nullptr || launch.module != order->module || launch.functionName == nullptr ||
      order->kernel_name != launch.functionName) {
    if (is_patched(launch.module)) set_log(launch, 0);
    return;
  }
  this_threads_order = nullptr;
  try {
    set_log(launch, order->log);
    order->is_logged = true;
  } catch (const Problem& problem) {
    order->failure = problem.what();
  }
}

void unpatch_module(CUmodule module) {
  if (!is_patched(module)) return;
  check(sanitizer().sanitizerUnpatchModule(module), "take the patches out of a module");
  forget_patched_module(module);
}

std::optional<AddressRange> code_of_function(CUmodule patched_module, const std::string& name) {
  AddressRange code;
  const bool is_known =
      is_patched(patched_module) && sanitizer().sanitizerGetFunctionPcAndSize(
                                        patched_module, name.c_str(), &code.address, &code.bytes) == SANITIZER_SUCCESS;
  return is_known ? std::optional(code) : std::nullopt;
}

void forget_patched_module(CUmodule module) {
  const std::lock_guard lock(patched_code().mutex);
  patched_code().modules.erase(module);
}

void forget_patched_context(CUcontext context) {
  PatchedCode& code = patched_code();
  const std::lock_guard lock(code.mutex);
  code.contexts.erase(context);
  std::erase_if(code.modules, [context](const auto& module) { return module.second == context; });
}

}  // namespace dramlens::collectors
