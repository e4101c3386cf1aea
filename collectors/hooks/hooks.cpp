#include "collectors/hooks/hooks.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <tuple>

#include "base/never_destroy.h"
#include "base/own_thread.h"
#include "collectors/hooks/call_classes.h"
#include "collectors/hooks/submission.h"
#include "record/scopes/cupy_pool.h"

namespace dramlens::collectors {
namespace {

class Dispatcher {
 public:
  Dispatcher(const config::Settings& settings, ProgramGate& gate, record::Store& store)
      : m_studies(settings.mode == config::Mode::explain || settings.mode == config::Mode::instrument),
        m_gate(gate),
        m_store(store),
        m_classes(settings.mode == config::Mode::instrument) {}

  void subscribe(CUpti_CallbackFunc callback);
  // In place of that, where the calls come from the Compute Sanitizer. Returns the ids of the harmless ones.
  std::vector<uint32_t> expect_calls(const std::vector<std::string>& names_by_id);
  void unsubscribe();
  void on_resource(CUpti_CallbackId id, const CUpti_ResourceData& resource);
  void on_driver_call(CUpti_CallbackId id, const CUpti_CallbackData& data);
  void on_thread_end();
  // After a call's entry and before its exit. The exit may never come, once the hooks have been detached.
  void take_submission(CUpti_CallbackId id, const CUpti_CallbackData& data);
  void return_submission(const CUpti_CallbackData& data);

 private:
  struct Entry {
    const Hook* hook = nullptr;
    bool has_per_thread_default = false;
  };

  void enter(const Hook& hook, Call& call);
  void leave(const Hook& hook, Call& call);
  record::Whereabouts whereabouts();
  uint64_t fingerprint_now_and_then();

  bool m_studies;
  std::atomic_flag m_has_seen_work;
  ProgramGate& m_gate;
  record::Store& m_store;
  CUpti_SubscriberHandle m_subscriber = nullptr;
  const CallClasses m_classes;
  std::array<Entry, max_callback_id> m_entries;
  size_t m_named_calls = SIZE_MAX;  // later ids are newer than the Sanitizer's headers
  std::mutex m_mutex;
  std::map<uint64_t, std::unique_ptr<Submission>> m_open_submissions;  // by their calls' memos
};

std::atomic<Dispatcher*> active_dispatcher = nullptr;

// Of attach_hooks. Each has a number, and is destroyed once no thread holds a DispatcherUse.
Dispatcher* attached_dispatcher = nullptr;
std::atomic<uint64_t> attachments = 0;
std::atomic<std::thread::id> latest_caller;

struct DispatcherUse {
  DispatcherUse() { ++count; }
  ~DispatcherUse() { --count; }
  DispatcherUse(const DispatcherUse&) = delete;
  DispatcherUse& operator=(const DispatcherUse&) = delete;

  static inline std::atomic<int> count = 0;
};

bool is_main_thread() {
  thread_local const bool is_main = syscall(SYS_gettid) == getpid();
  return is_main;
}

// exit() destroys its thread's objects before it runs any handler, and so before CUPTI's own static objects go.
// The first call on a thread takes the loader's lock.
void settle_when_thread_ends() {
  struct AtThreadEnd {
    ~AtThreadEnd() {
      const DispatcherUse use;
      Dispatcher* dispatcher = active_dispatcher;
      if (dispatcher == nullptr || OwnCalls::are_being_made) return;
      without_exceptions("the last kernels were not replayed", [&] { dispatcher->on_thread_end(); });
    }
  };
  thread_local const AtThreadEnd guard;
}

void Dispatcher::on_thread_end() {
  const bool is_main = is_main_thread();
  // This thread's CUDA state may be gone already.
  start_own_thread([&] {
    m_gate.enter([&](Program& program) { is_main ? program.main_thread_ends() : program.settle(); });
  }).join();
}

void Dispatcher::enter(const Hook& hook, Call& call) {
  call.memo() = 0;
  if (hook.on_entry.empty()) return;
  // Time spent after the gate is inside the launch's range. But a run of launches that are left out needs no scopes.
  thread_local bool expects_scope = true;
  if (hook.submits && !m_has_seen_work.test() && !m_has_seen_work.test_and_set() && m_store.before_first_work)
    m_store.before_first_work();
  const bool was_resting = m_store.scopes.is_resting();
  const bool has_scope = hook.submits && expects_scope && !was_resting;
  if (has_scope) call.where = whereabouts();
  if (hook.submits && was_resting) call.where.fingerprint = fingerprint_now_and_then();
  m_gate.enter([&](Program& program) {
    for (const Hook::Action& action : hook.on_entry) action(program, call);
  });
  // These need the loader's locks, and so come after the gate.
  Submission* work = hook.submits ? submission_of(call) : nullptr;
  if ((work != nullptr && work->has_new_shape) || (was_resting && !m_store.scopes.is_resting()))
    m_store.scopes.look_for_torch();
  if (work == nullptr) return;
  if (!work->is_passive) expects_scope = work->shape != 0 || !work->context;
  if (!work->is_passive && expects_scope && !work->is_routine)
    work->scope = (has_scope ? call.where : whereabouts()).scope;
  place_submission(m_store, call, *work);
  if (work->has_new_shape) m_store.scopes.note_new_kernel(work->shape, work->function());
  // The main thread may launch nothing that is profiled, and those that do may outlive it, as autograd's do.
  if (work->ticket.needs_after || work->patch_plan.patched || (m_studies && is_main_thread()))
    settle_when_thread_ends();
  LaunchPatcher::begin_call(work->patch_plan, work->cuda_stream);
}

record::Whereabouts Dispatcher::whereabouts() {
  return without_exceptions("some launches have no lines", [this] { return m_store.scopes.whereabouts(); });
}

// The same kernels can come from other lines. A prime gap comes to each launch of the step in time.
uint64_t Dispatcher::fingerprint_now_and_then() {
  thread_local unsigned calls = 0;
  if (++calls % 17 != 0) return 0;
  return without_exceptions("some launches have no lines", [this] { return m_store.scopes.fingerprint(); });
}

void Dispatcher::leave(const Hook& hook, Call& call) {
  // Before the gate: its holder may be waiting for this very call to end.
  const std::unique_ptr<Submission> work = hook.submits ? conclude_submission(m_store, call) : nullptr;
  const bool succeeded = call.has_succeeded();
  if (succeeded && hook.allocates) {
    m_store.scopes.look_for_torch();
    call.where.scope = m_store.scopes.is_on() ? whereabouts().scope : m_studies ? m_store.scopes.native.here() : 0;
  }
  if (!work && hook.on_exit.empty() && (!succeeded || hook.on_success.empty())) return;
  m_gate.enter([&](Program& program) {
    if (work) follow_submission(program, *work, succeeded);
    for (const Hook::Action& action : hook.on_exit) action(program, call);
    if (!succeeded) return;
    for (const Hook::Action& action : hook.on_success) action(program, call);
  });
}

void Dispatcher::on_driver_call(CUpti_CallbackId id, const CUpti_CallbackData& data) {
  if (id >= max_callback_id) return;
  Entry entry = m_entries[id];
  if (id >= m_named_calls) {
    const DriverCall named = driver_call(id, data.functionName);
    entry = {m_classes.hook_for(named.name), named.has_per_thread_default};
  }
  if (entry.hook == nullptr) return;
  Call call{data, entry.has_per_thread_default};
  try {
    call.is_entry() ? enter(*entry.hook, call) : leave(*entry.hook, call);
  } catch (const std::exception& error) {
    m_gate.enter([&](Program& program) { program.lose_track(error.what()); });
  }
}

void Dispatcher::take_submission(CUpti_CallbackId id, const CUpti_CallbackData& data) {
  if (id >= max_callback_id || m_entries[id].hook == nullptr || !m_entries[id].hook->submits) return;
  const Call call{data};
  const std::lock_guard lock(m_mutex);
  if (call.memo() != 0) m_open_submissions[call.memo()].reset(submission_of(call));
}

void Dispatcher::return_submission(const CUpti_CallbackData& data) {
  const std::lock_guard lock(m_mutex);
  if (auto open = m_open_submissions.extract(*data.correlationData)) std::ignore = open.mapped().release();
}

// The driver may hold its locks here, so none of these takes the gate.
void Dispatcher::on_resource(CUpti_CallbackId id, const CUpti_ResourceData& resource) {
  if (id == CUPTI_CBID_RESOURCE_MODULE_LOADED) {
    const auto& module = *static_cast<const CUpti_ModuleResourceData*>(resource.resourceDescriptor);
    if (module.pCubin != nullptr) m_store.cubins.add({module.pCubin, module.cubinSize});
  } else if (id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
    note_context_destroyed(resource.context);
  } else {
    const auto& graph = *static_cast<const CUpti_GraphData*>(resource.resourceDescriptor);
    note_graph_node(m_store, graph.node, id == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED ? graph.originalNode : nullptr);
  }
}

void dispatch(Dispatcher* dispatcher, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) noexcept {
  if (dispatcher == nullptr || (domain != CUPTI_CB_DOMAIN_RESOURCE && OwnCalls::are_being_made)) return;
  const int programs_errno = errno;
  const OwnCalls own;
  without_exceptions("a driver call could not be followed", [&] {
    if (domain == CUPTI_CB_DOMAIN_RESOURCE) dispatcher->on_resource(id, *static_cast<const CUpti_ResourceData*>(data));
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API)
      dispatcher->on_driver_call(id, *static_cast<const CUpti_CallbackData*>(data));
  });
  errno = programs_errno;
}

// For hooks that were there from the start, and may stop in the middle of a call.
void CUPTIAPI on_callback(void* /*user*/, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) noexcept {
  Dispatcher* dispatcher = active_dispatcher;
  if (dispatcher == nullptr) without_exceptions("a driver call could not be followed", abandon_submission);
  dispatch(dispatcher, domain, id, data);
}

// A call may have begun before these hooks were there. Its exit must not be taken for that of a call that they know.
void CUPTIAPI on_attached_callback(void* /*user*/, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                   const void* data) noexcept {
  thread_local uint64_t attachment_of_calls = 0;
  thread_local unsigned open_calls = 0;
  const DispatcherUse use;
  Dispatcher* dispatcher = active_dispatcher;
  if (dispatcher == nullptr || domain != CUPTI_CB_DOMAIN_DRIVER_API || OwnCalls::are_being_made) {
    return dispatch(dispatcher, domain, id, data);
  }
  if (std::exchange(attachment_of_calls, attachments) != attachments) open_calls = 0;
  latest_caller = std::this_thread::get_id();
  const auto& call = *static_cast<const CUpti_CallbackData*>(data);
  without_exceptions("a driver call could not be followed", [&] {
    if (call.callbackSite == CUPTI_API_ENTER) {
      ++open_calls;
      dispatch(dispatcher, domain, id, data);
      dispatcher->take_submission(id, call);
    } else if (open_calls != 0) {
      --open_calls;
      dispatcher->return_submission(call);
      dispatch(dispatcher, domain, id, data);
    }
  });
}

void Dispatcher::unsubscribe() {
  if (m_subscriber != nullptr) cupti().cuptiUnsubscribe(m_subscriber);
}

void Dispatcher::subscribe(CUpti_CallbackFunc callback) {
  CUpti_SubscriberHandle subscriber = nullptr;
  check(cupti().cuptiSubscribe(&subscriber, callback, nullptr));
  m_subscriber = subscriber;
  const std::vector<DriverCall> calls = driver_calls();
  for (const DriverCall& call : calls)
    m_entries[call.id] = {m_classes.hook_for(call.name), call.has_per_thread_default};
  active_dispatcher = this;
  for (const CUpti_CallbackId id : {CUPTI_CBID_RESOURCE_MODULE_LOADED, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING,
                                    CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED}) {
    check(cupti().cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, id));
  }
  for (const DriverCall& call : calls) {
    if (m_entries[call.id].hook == nullptr) continue;
    check(cupti().cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, call.id));
  }
}

std::vector<uint32_t> Dispatcher::expect_calls(const std::vector<std::string>& names_by_id) {
  std::vector<uint32_t> harmless;
  m_named_calls = std::min<size_t>(names_by_id.size(), max_callback_id);
  for (uint32_t id = 0; id < m_named_calls; ++id) {
    if (names_by_id[id].empty()) continue;
    const DriverCall call = driver_call(id, names_by_id[id]);
    m_entries[id] = {m_classes.hook_for(call.name), call.has_per_thread_default};
    if (m_entries[id].hook == nullptr) harmless.push_back(id);
  }
  active_dispatcher = this;
  return harmless;
}

class SanitizerFeed final : public SanitizerListener {
 public:
  explicit SanitizerFeed(record::Store& store) : m_store(store) {}

  void on_driver_call(uint32_t id, const CUpti_CallbackData& data) override {
    on_callback(nullptr, CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
  }
  void on_module_loaded(CUmodule module, std::string_view cubin) override {
    if (active_dispatcher == nullptr) return;
    m_store.cubins.add(cubin);
    m_store.modules.loaded(module, cubin);
  }
  void on_module_unloading(CUmodule module) override { m_store.modules.unloaded(module); }
  void on_context_destroying(CUcontext context) override { note_context_destroyed(context); }

 private:
  record::Store& m_store;
};

}  // namespace

void install_hooks(const config::Settings& settings, ProgramGate& gate, record::Store& store) {
  // Never destroyed: callbacks arrive during exit.
  static auto& dispatcher = *new Dispatcher(settings, gate, store);
  if (settings.mode == config::Mode::instrument) {
    static auto& feed = *new SanitizerFeed(store);
    subscribe_to_sanitizer(feed, dispatcher.expect_calls(sanitizer_call_names()));
  } else {
    dispatcher.subscribe(on_callback);
  }
  if (settings.scopes) store.scopes.start();
}

void stop_hooks() {
  active_dispatcher = nullptr;
  record::ScopeReader::stop();
}

void attach_hooks(const config::Settings& settings, ProgramGate& gate, record::Store& store) {
  attached_dispatcher = new Dispatcher(settings, gate, store);
  ++attachments;
  attached_dispatcher->subscribe(on_attached_callback);
  if (settings.scopes) store.scopes.start();
}

bool detach_hooks() {
  stop_hooks();
  std::unique_ptr<Dispatcher> dispatcher(std::exchange(attached_dispatcher, nullptr));
  if (!dispatcher) return true;
  dispatcher->unsubscribe();
  const auto deadline = record::Clock::now() + record::IdleWait::usual;
  while (DispatcherUse::count != 0 || record::is_torch_listener_running() || record::is_cupy_listener_running()) {
    if (record::Clock::now() > deadline) {
      never_destroy(std::move(dispatcher));
      return false;
    }
    std::this_thread::yield();
  }
  // Left in, it adds a microsecond to each launch. It is not taken from under another thread's launches.
  if (latest_caller.exchange({}) == std::this_thread::get_id()) take_cupti_out_of_driver();
  return true;
}

}  // namespace dramlens::collectors
