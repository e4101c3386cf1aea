#include "record/scopes/torch_library.h"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstring>
#include <memory>

#include "base/without_exceptions.h"
#include "record/scopes/loaded_code.h"
#include "record/scopes/process_symbols.h"

namespace dramlens::record {
namespace {

// What follows holds in 2.8, 2.10, 2.13 and 2.14, and is taken to hold between them.
constexpr uint64_t first_minor_version = 8;
constexpr uint64_t last_minor_version = 14;

// Within at::RecordFunction.
constexpr size_t sequence_offset = 200;
constexpr size_t forward_thread_offset = 304;

// at::RecordFunctionCallback.
struct RecordCallback {
  std::unique_ptr<char> (*start)(const char* record);
  void (*end)(const void* record, void* context);
  double sampling_probability = 1;
  std::array<bool, 10> scopes{};
  std::array<bool, 3> needs{};
};
constexpr size_t function_scope = 0;
constexpr size_t backward_scope = 1;

// c10::DataPtr. A c10::Allocator's virtual functions begin with two destructors, and then `allocate`.
struct DataPointer {
  uint64_t data;
  std::array<uint64_t, 3> owner;
};
constexpr size_t allocate_slot = 2;
constexpr size_t slots_before = 2;
constexpr size_t most_slots = 96;

struct Torch {
  const char* (*name_of)(const void* record) = nullptr;
  uint64_t (*thread_id)() = nullptr;
  void (*remove_callback)(uint64_t handle) = nullptr;
  std::array<std::atomic<uint64_t>, 2> handles{};
  pid_t process = 0;
  DataPointer (*allocate)(void* allocator, size_t bytes) = nullptr;
  std::array<uintptr_t, slots_before + most_slots> allocator_functions{};
};

Torch torch;
std::atomic<const TorchListener*> torch_listener = nullptr;
std::atomic_flag has_tried_operators;
std::atomic_flag has_tried_allocator;
std::atomic<bool> is_known_version = false;
std::atomic<uint64_t> loads_when_last_looked = 0;

std::atomic<int> running_listeners = 0;

// False if there is none.
bool with_listener(auto&& action) noexcept {
  ++running_listeners;
  const TorchListener* listener = torch_listener;
  if (listener != nullptr) without_exceptions("some operators and tensors are not seen", [&] { action(*listener); });
  --running_listeners;
  return listener != nullptr;
}

void remove_callbacks() {
  if (getpid() != torch.process) return;
  for (std::atomic<uint64_t>& each : torch.handles) {
    if (const uint64_t handle = each.exchange(0)) torch.remove_callback(handle);
  }
}

template <bool is_backward>
std::unique_ptr<char> on_start(const char* record) noexcept {
  const bool was_heard = with_listener([record](const TorchListener& listener) {
    TorchCall call{record, torch.name_of(record), is_backward};
    std::memcpy(&call.sequence, record + sequence_offset, sizeof(call.sequence));
    if (is_backward) std::memcpy(&call.forward_thread, record + forward_thread_offset, sizeof(call.forward_thread));
    if (!is_backward && call.sequence >= 0) call.forward_thread = torch.thread_id();
    listener.begin(call);
  });
  if (!was_heard) remove_callbacks();
  return nullptr;
}

void on_end(const void* record, void* /*context*/) noexcept {
  with_listener([record](const TorchListener& listener) { listener.end(record); });
}

[[gnu::noinline]] void tell_of_allocation(uint64_t address, size_t bytes) noexcept {
  with_listener([=](const TorchListener& listener) { listener.allocated({address, bytes}); });
}

// PyTorch's out-of-memory error passes through here, so this frame has nothing to unwind.
DataPointer allocate_and_tell(void* allocator, size_t bytes) {
  const DataPointer pointer = torch.allocate(allocator, bytes);
  tell_of_allocation(pointer.data, bytes);
  return pointer;
}

void watch_operators(void* library) {
  const auto abi_version = process_symbol<uint64_t()>("aoti_torch_abi_version", library);
  const uint64_t major = abi_version != nullptr ? abi_version() >> 56U : 0;
  const uint64_t minor = abi_version != nullptr ? abi_version() >> 48U & 0xffU : 0;
  if (major != 2 || minor < first_minor_version || minor > last_minor_version) {
    throw Problem("scopes", fmt::format("bytes get no operators, backward work no lines, and only named tensors are "
                                        "told apart: that takes PyTorch 2.{} to 2.{}.",
                                        first_minor_version, last_minor_version));
  }
  uint64_t (*add_callback)(RecordCallback) = nullptr;
  require_symbol(add_callback, "_ZN2at17addGlobalCallbackENS_22RecordFunctionCallbackE", library);
  require_symbol(torch.remove_callback, "_ZN2at14removeCallbackEm", library);
  require_symbol(torch.name_of, "_ZNK2at14RecordFunction4nameEv", library);
  require_symbol(torch.thread_id, "_ZN2at14RecordFunction15currentThreadIdEv", library);
  torch.process = getpid();
  for (const size_t scope : {function_scope, backward_scope}) {
    RecordCallback callback{scope == backward_scope ? on_start<true> : on_start<false>, on_end};
    callback.scopes.at(scope) = true;
    torch.handles.at(scope) = add_callback(callback);
  }
  is_known_version = true;
}

// The table's length is not known, so the copy takes some of what follows it.
[[gnu::no_sanitize_address]] uintptr_t slot_of(const uintptr_t* table, size_t index) {
  return table[index];
}

// The allocator's own tracker sits at a slot that moves with each version, and only one of the backends has it.
// So the allocator gets a copy of its table of virtual functions, with `allocate` wrapped.
void watch_allocator(void* library) {
  std::atomic<std::atomic<const uintptr_t*>*>* current = nullptr;
  require_symbol(current, "_ZN3c104cuda20CUDACachingAllocator9allocatorE", library);
  std::atomic<const uintptr_t*>* table = *current;
  if (table == nullptr) return;
  auto& copy = torch.allocator_functions;
  for (size_t i = 0; i < copy.size(); ++i) copy[i] = slot_of(*table - slots_before, i);
  uintptr_t& slot = copy[slots_before + allocate_slot];
  torch.allocate = reinterpret_cast<decltype(torch.allocate)>(slot);
  slot = reinterpret_cast<uintptr_t>(allocate_and_tell);
  *table = &copy[slots_before];
}

// The handle is kept, since the callbacks are.
void once_loaded(std::string_view file, std::atomic_flag& has_tried, void (*watch)(void* library)) {
  const std::string path = has_tried.test() ? "" : loaded_library(file);
  if (path.empty() || has_tried.test_and_set()) return;
  if (void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD)) watch(library);
}

}  // namespace

void listen_to_torch(const TorchListener& listener) {
  if (torch_listener.exchange(&listener) == nullptr && is_known_version && torch.handles[0] == 0) {
    has_tried_operators.clear();
    loads_when_last_looked = 0;
  }
  const uint64_t loads = library_loads();
  if (loads_when_last_looked.exchange(loads) == loads) return;
  once_loaded("libtorch_cpu.so", has_tried_operators, watch_operators);
  if (is_known_version) once_loaded("libc10_cuda.so", has_tried_allocator, watch_allocator);
}

void stop_listening_to_torch() {
  torch_listener = nullptr;
}

bool is_torch_listener_running() {
  return running_listeners != 0;
}

}  // namespace dramlens::record
