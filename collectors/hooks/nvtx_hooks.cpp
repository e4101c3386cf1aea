#include "collectors/hooks/nvtx_hooks.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdio>
#include <map>
#include <mutex>
#include <set>
#include <utility>

namespace dramlens::collectors {
namespace {

constexpr size_t max_text = 512;
constexpr size_t max_started = 64;

struct Shared {
  std::mutex mutex;
  std::set<std::string> strings;  // a handle for a domain or a registered string is the address of one of these
  std::map<nvtxRangeId_t, config::NvtxRange> started;
  std::atomic<uint64_t> version = 0;  // of `started`
};

Shared& shared() {
  static auto& state = *new Shared();
  return state;
}

struct ThreadState {
  std::vector<config::NvtxRange> pushed;
  std::optional<NvtxPlace> place;
  uint64_t place_version = 0;
};

thread_local DeclaredBytes declared;

// Destructors of other thread-local objects may still pop ranges after ours has run.
ThreadState& this_thread() {
  thread_local ThreadState* state = nullptr;
  struct Owner {
    ~Owner() { delete std::exchange(state, nullptr); }
  };
  thread_local const Owner owner;
  if (state == nullptr) state = new ThreadState();
  return *state;
}

std::string text_of(const char* text) {
  return text != nullptr ? std::string(std::string_view(text).substr(0, max_text)) : "";
}

std::string text_of(const wchar_t* text) {
  std::string utf8;
  for (; text != nullptr && *text != 0 && utf8.size() < max_text; ++text) {
    const auto code = std::bit_cast<uint32_t>(*text);
    const unsigned more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    utf8 += static_cast<char>((more == 0 ? 0 : 0xff80U >> more) | code >> (6 * more));
    for (unsigned i = more; i-- > 0;) utf8 += static_cast<char>(0x80U | (code >> (6 * i) & 0x3fU));
  }
  return utf8;
}

std::string text_of(const nvtxEventAttributes_t* event) {
  return event != nullptr ? nvtx_text(event->messageType, event->message) : "";
}

std::string text_of_handle(const void* handle) {
  return handle != nullptr ? *static_cast<const std::string*>(handle) : "";
}

template <class Action>
auto without_exceptions(Action&& action) noexcept {
  try {
    return action();
  } catch (...) {
    return decltype(action())();
  }
}

template <class Text>
const void* intern(Text text) noexcept {
  return without_exceptions([&]() -> const void* {
    const std::lock_guard lock(shared().mutex);
    return &*shared().strings.insert(text_of(text)).first;
  });
}

template <class Text>
const void* register_string(nvtxDomainHandle_t /*domain*/, Text text) noexcept {
  return intern(text);
}

int depth_in(const std::vector<config::NvtxRange>& pushed, const std::string& domain) {
  return static_cast<int>(std::ranges::count(pushed, domain, &config::NvtxRange::domain));
}

template <class Text>
int push_in(nvtxDomainHandle_t domain, Text text) noexcept {
  return without_exceptions([&] {
    ThreadState& thread = this_thread();
    thread.pushed.push_back({text_of_handle(domain), text_of(text)});
    thread.place.reset();
    return depth_in(thread.pushed, thread.pushed.back().domain) - 1;
  });
}

int pop_in(nvtxDomainHandle_t domain) noexcept {
  return without_exceptions([&] {
    ThreadState& thread = this_thread();
    const std::string name = text_of_handle(domain);
    const auto last = std::ranges::find(thread.pushed.rbegin(), thread.pushed.rend(), name, &config::NvtxRange::domain);
    if (last == thread.pushed.rend()) return -1;
    thread.pushed.erase(std::next(last).base());
    thread.place.reset();
    return depth_in(thread.pushed, name);
  });
}

template <class Text>
nvtxRangeId_t start_in(nvtxDomainHandle_t domain, Text text) noexcept {
  return without_exceptions([&] {
    const std::lock_guard lock(shared().mutex);
    const nvtxRangeId_t id = ++shared().version;
    // Ranges that are never ended must not pile up.
    if (shared().started.size() == max_started) shared().started.erase(shared().started.begin());
    shared().started[id] = {text_of_handle(domain), text_of(text)};
    return id;
  });
}

void end_in(nvtxDomainHandle_t /*domain*/, nvtxRangeId_t id) noexcept {
  without_exceptions([&] {
    const std::lock_guard lock(shared().mutex);
    shared().started.erase(id);
    ++shared().version;
  });
}

void mark_in(nvtxDomainHandle_t domain, const nvtxEventAttributes_t* event) noexcept {
  without_exceptions([&] {
    long long read = 0;
    long long written = 0;
    if (text_of_handle(domain) != "dramlens") return;
    if (std::sscanf(text_of(event).c_str(), "expect %lld %lld", &read, &written) != 2) return;
    const auto known = [](long long bytes) { return bytes >= 0 ? std::optional<double>(bytes) : std::nullopt; };
    declared = {known(read), known(written)};
  });
}

template <class Text>
int push(Text text) noexcept {
  return push_in(nullptr, text);
}

template <class Text>
nvtxRangeId_t start(Text text) noexcept {
  return start_in(nullptr, text);
}

// The functions of one NVTX module, in a program that may have been built with an older NVTX.
class FunctionTable {
 public:
  FunctionTable(const NvtxExportTableCallbacks& callbacks, NvtxCallbackModule module) {
    if (callbacks.GetModuleFunctionTable(module, &m_slots, &m_size) == 0) m_size = 0;
  }

  template <class Function>
  void set(unsigned id, Function* function) const {
    if (id < m_size && m_slots[id] != nullptr) *m_slots[id] = reinterpret_cast<NvtxFunctionPointer>(function);
  }

 private:
  NvtxFunctionTable m_slots = nullptr;
  unsigned m_size = 0;
};

void install(const NvtxExportTableCallbacks& callbacks) {
  using Event = const nvtxEventAttributes_t*;
  const FunctionTable core(callbacks, NVTX_CB_MODULE_CORE);
  core.set(NVTX_CBID_CORE_RangePushEx, push<Event>);
  core.set(NVTX_CBID_CORE_RangePushA, push<const char*>);
  core.set(NVTX_CBID_CORE_RangePushW, push<const wchar_t*>);
  core.set(
      NVTX_CBID_CORE_RangePop, +[] { return pop_in(nullptr); });
  core.set(NVTX_CBID_CORE_RangeStartEx, start<Event>);
  core.set(NVTX_CBID_CORE_RangeStartA, start<const char*>);
  core.set(NVTX_CBID_CORE_RangeStartW, start<const wchar_t*>);
  core.set(
      NVTX_CBID_CORE_RangeEnd, +[](nvtxRangeId_t id) { end_in(nullptr, id); });
  const FunctionTable domains(callbacks, NVTX_CB_MODULE_CORE2);
  domains.set(NVTX_CBID_CORE2_DomainMarkEx, mark_in);
  domains.set(NVTX_CBID_CORE2_DomainRangePushEx, push_in<Event>);
  domains.set(NVTX_CBID_CORE2_DomainRangePop, pop_in);
  domains.set(NVTX_CBID_CORE2_DomainRangeStartEx, start_in<Event>);
  domains.set(NVTX_CBID_CORE2_DomainRangeEnd, end_in);
  domains.set(NVTX_CBID_CORE2_DomainCreateA, intern<const char*>);
  domains.set(NVTX_CBID_CORE2_DomainCreateW, intern<const wchar_t*>);
  domains.set(NVTX_CBID_CORE2_DomainRegisterStringA, register_string<const char*>);
  domains.set(NVTX_CBID_CORE2_DomainRegisterStringW, register_string<const wchar_t*>);
}

std::string path_of(const config::NvtxState& state) {
  std::string path;
  for (const auto* ranges : {&state.started, &state.pushed}) {
    for (const config::NvtxRange& range : *ranges) {
      path += (path.empty() ? "" : "/") + (range.domain.empty() ? "" : range.domain + "@") + range.name;
    }
  }
  return path;
}

}  // namespace

std::string nvtx_text(int32_t message_type, const nvtxMessageValue_t& message) {
  switch (message_type) {
    case NVTX_MESSAGE_TYPE_ASCII: return text_of(message.ascii);
    case NVTX_MESSAGE_TYPE_UNICODE: return text_of(message.unicode);
    case NVTX_MESSAGE_TYPE_REGISTERED: return text_of_handle(message.registered);
    default: return "";
  }
}

NvtxPlace nvtx_place(const config::NvtxFilter& filter, record::Recorder& recorder) {
  ThreadState& thread = this_thread();
  if (thread.place && thread.place_version == shared().version) return *thread.place;
  config::NvtxState state{thread.pushed, {}};
  {
    const std::lock_guard lock(shared().mutex);
    thread.place_version = shared().version;
    for (const auto& [id, range] : shared().started) state.started.push_back(range);
  }
  const bool is_admitted = filter.admits(state);
  return thread.place.emplace(NvtxPlace{is_admitted, is_admitted ? recorder.nvtx_path(path_of(state)) : 0});
}

DeclaredBytes take_declared_bytes() {
  return std::exchange(declared, {});
}

}  // namespace dramlens::collectors

// Each library that uses NVTX calls this once.
extern "C" [[gnu::visibility("default")]] int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t export_table) {
  const auto* callbacks = static_cast<const NvtxExportTableCallbacks*>(export_table(NVTX_ETID_CALLBACKS));
  if (callbacks != nullptr) dramlens::collectors::install(*callbacks);
  return callbacks != nullptr ? 1 : 0;
}
