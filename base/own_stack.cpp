#include "base/own_stack.h"

#include <pthread.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <exception>
#include <system_error>

#include "base/address_range.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
#endif

namespace dramlens {
namespace {

constexpr size_t enough_stack = size_t{1} << 20U;
constexpr size_t guard_bytes = size_t{1} << 20U;
constexpr size_t stack_bytes = size_t{8} << 20U;

AddressRange stack_of_this_thread() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
  void* lowest = nullptr;
  size_t bytes = 0;
  pthread_attr_getstack(&attributes, &lowest, &bytes);
  pthread_attr_destroy(&attributes);
  return {reinterpret_cast<uint64_t>(lowest), bytes};
}

struct StackBounds {
  const void* lowest = nullptr;
  size_t bytes = 0;
};

// AddressSanitizer has to be told of each change of stack. At the last, it frees the frames that it keeps for this one.
[[gnu::no_sanitize_address]] void announce_switch([[maybe_unused]] void** saved, [[maybe_unused]] StackBounds to) {
#ifdef __SANITIZE_ADDRESS__
  __sanitizer_start_switch_fiber(saved, to.lowest, to.bytes);
#endif
}

StackBounds complete_switch([[maybe_unused]] void* saved) {
  StackBounds from;
#ifdef __SANITIZE_ADDRESS__
  __sanitizer_finish_switch_fiber(saved, &from.lowest, &from.bytes);
#endif
  return from;
}

struct Errand {
  const std::function<void()>& action;
  std::exception_ptr failure;
};

// makecontext passes only ints.
thread_local Errand* errand = nullptr;

[[gnu::no_sanitize_address]] void run_errand() {
  const StackBounds home = complete_switch(nullptr);
  Errand& own = *errand;
  try {
    own.action();
  } catch (...) {
    own.failure = std::current_exception();
  }
  announce_switch(nullptr, home);
}

}  // namespace

bool has_little_stack() {
  thread_local const AddressRange stack = stack_of_this_thread();
  const auto here = reinterpret_cast<uint64_t>(__builtin_frame_address(0));
  return !stack.contains(here) || here - stack.address < enough_stack;
}

OwnStack::OwnStack()
    : m_memory(mmap(nullptr, guard_bytes + stack_bytes, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0)) {
  if (m_memory == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "no memory for a stack");
  mprotect(m_memory, guard_bytes, PROT_NONE);
}

OwnStack::~OwnStack() {
  munmap(m_memory, guard_bytes + stack_bytes);
}

void OwnStack::run(const std::function<void()>& action) {
  Errand own{action};
  errand = &own;
  ucontext_t home;
  ucontext_t away;
  getcontext(&away);
  away.uc_stack = {.ss_sp = static_cast<char*>(m_memory) + guard_bytes, .ss_size = stack_bytes};
  away.uc_link = &home;
  makecontext(&away, run_errand, 0);
  void* saved = nullptr;
  announce_switch(&saved, {away.uc_stack.ss_sp, stack_bytes});
  swapcontext(&home, &away);
  complete_switch(saved);
  errand = nullptr;
  if (own.failure) std::rethrow_exception(own.failure);
}

}  // namespace dramlens
