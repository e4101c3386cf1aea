#include "collectors/hooks/hooks.h"

#include <cerrno>

#include "base/own_thread.h"

namespace dramlens::collectors {
namespace {

// Above the ids of any CUPTI so far, which may be newer than these headers.
constexpr CUpti_CallbackId max_callback_id = 2048;

struct Entry {
  const HookTable::Hook* hook = nullptr;
  bool has_per_thread_default = false;
};

std::array<Entry, max_callback_id> entries;

void on_resource(inject::Session& session, CUpti_CallbackId id, const CUpti_ResourceData& resource) {
  // The driver may hold its locks here, so neither takes the gate.
  if (id == CUPTI_CBID_RESOURCE_MODULE_LOADED) {
    const auto& module = *static_cast<const CUpti_ModuleResourceData*>(resource.resourceDescriptor);
    if (module.pCubin != nullptr) session.cubins.add({module.pCubin, module.cubinSize});
  } else if (id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
    note_context_destroyed(resource.context);
  }
}

void CUPTIAPI on_callback(void* /*user*/, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) noexcept {
  inject::Session* session = inject::Session::active();
  if (session == nullptr || (domain != CUPTI_CB_DOMAIN_RESOURCE && OwnCalls::are_being_made)) return;
  const int programs_errno = errno;
  const OwnCalls own;
  try {
    if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
      on_resource(*session, id, *static_cast<const CUpti_ResourceData*>(data));
    } else if (domain == CUPTI_CB_DOMAIN_DRIVER_API && id < max_callback_id && entries[id].hook != nullptr) {
      (*entries[id].hook)(
          {*session, *static_cast<const CUpti_CallbackData*>(data), entries[id].has_per_thread_default});
    }
  } catch (const std::exception& error) {
    session->lose_track(error.what());
  }
  errno = programs_errno;
}

// A driver newer than dramlens may have further ways to change memory.
bool may_enqueue_work(std::string_view name) {
  return name.starts_with("cuLaunch") || name.starts_with("cuMemcpy") || name.starts_with("cuMemset") ||
         name.starts_with("cuGraphLaunch");
}

}  // namespace

HookTable::Hook hazard_hook(const char* reason) {
  return [reason](const Call& call) {
    if (!call.is_entry()) return;
    const auto gate = call.enter_gate();
    call.session.settle();
    call.session.program.add_hazard(reason);
  };
}

void settle_before(const Call& call) {
  if (!call.is_entry()) return;
  const auto gate = call.enter_gate();
  call.session.settle();
}

void install_hooks() {
  auto& table = *new HookTable();
  for (const auto add : {add_launch_hooks, add_transfer_hooks, add_memory_hooks, add_graph_hooks, add_context_hooks}) {
    add(table);
  }
  const auto* unknown_work = new HookTable::Hook([](const Call& call) {
    if (call.is_entry()) call.session.lose_track(std::string(call.data.functionName) + " is not supported.");
  });

  CUpti_SubscriberHandle subscriber = nullptr;
  check(cupti().cuptiSubscribe(&subscriber, on_callback, nullptr));
  for (const CUpti_CallbackId id : {CUPTI_CBID_RESOURCE_MODULE_LOADED, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING}) {
    check(cupti().cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, id));
  }
  for (CUpti_CallbackId id = 1; id < max_callback_id; ++id) {
    const char* full_name = nullptr;
    if (cupti().cuptiGetCallbackName(CUPTI_CB_DOMAIN_DRIVER_API, id, &full_name) != CUPTI_SUCCESS) continue;
    std::string name = full_name != nullptr ? full_name : "";
    const size_t suffix = std::min(name.find("_ptsz"), name.find("_ptds"));
    if (suffix != std::string::npos) name.erase(suffix, 5);
    const HookTable::Hook* hook = table.find(name);
    entries[id] = {hook == nullptr && may_enqueue_work(name) ? unknown_work : hook, suffix != std::string::npos};
    if (entries[id].hook != nullptr) check(cupti().cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id));
  }
}

}  // namespace dramlens::collectors
