// CUPTI's callbacks for the driver's entry points, by name, so that one hook serves every variant of a call.
#pragma once

#include <map>
#include <string>

#include "collectors/cupti/cupti.h"
#include "inject/session.h"

namespace dramlens::collectors {

// The entry to, or the exit from, one driver call.
struct Call {
  inject::Session& session;
  const CUpti_CallbackData& data;
  bool has_per_thread_default;

  bool is_entry() const { return data.callbackSite == CUPTI_API_ENTER; }
  bool has_succeeded() const {
    return !is_entry() && *static_cast<const CUresult*>(data.functionReturnValue) == CUDA_SUCCESS;
  }
  // Never null: the default stream becomes the one that it stands for.
  CUstream resolve(CUstream stream) const {
    if (stream != nullptr) return stream;
    return has_per_thread_default ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
  }
  std::unique_lock<std::timed_mutex> enter_gate() const { return std::unique_lock(session.gate); }
};

class HookTable {
 public:
  using Hook = std::function<void(const Call&)>;

  void add(const std::string& name, Hook hook) { m_hooks[name] = std::move(hook); }

  // `hook` takes the Call and the call's parameters.
  template <class Parameters, class Typed>
  void add_typed(const char* name, Typed hook) {
    add(name, [hook](const Call& call) { hook(call, *static_cast<const Parameters*>(call.data.functionParams)); });
  }

  const Hook* find(const std::string& name) const {
    const auto found = m_hooks.find(name);
    return found != m_hooks.end() ? &found->second : nullptr;
  }

 private:
  std::map<std::string, Hook> m_hooks;
};

// Pasting keeps cuda.h from mapping the name to its newest version.
#define DRAMLENS_HOOK(table, name, hook) (table).add_typed<name##_params>(#name, hook)

void add_launch_hooks(HookTable& table);
void add_transfer_hooks(HookTable& table);
void add_memory_hooks(HookTable& table);
void add_graph_hooks(HookTable& table);
void add_context_hooks(HookTable& table);

// For a call after which nothing may be replayed.
HookTable::Hook hazard_hook(const char* reason);
// For a call that changes something that waiting replays depend on.
void settle_before(const Call& call);
// From CUPTI's resource callback, which comes inside the call that destroys it.
void note_context_destroyed(CUcontext context);

// Subscribes to CUPTI. Throws a Problem.
void install_hooks();

}  // namespace dramlens::collectors
