// exit() must destroy its thread's objects before it runs any handler, or waiting replays would find CUPTI's static
// objects gone. glibc does that. A libstdc++ that was built for a glibc before 2.18, as conda-forge's is, uses an
// atexit handler instead. This definition takes the place of that one, whichever libstdc++ is linked in.

// NOLINTBEGIN(bugprone-reserved-identifier): the C++ ABI and glibc name these.
extern "C" int __cxa_thread_atexit_impl(void (*destroy)(void*), void* object, void* library);

extern "C" int __cxa_thread_atexit(void (*destroy)(void*), void* object, void* library) noexcept {
  return __cxa_thread_atexit_impl(destroy, object, library);
}
// NOLINTEND(bugprone-reserved-identifier)
