#pragma once

#include <pthread.h>

namespace dramlens {

// This thread's own T. A thread_local with a destructor would take the loader's lock, and be gone while the thread's
// other destructors still make calls.
template <class T>
T& per_thread() {
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    pthread_key_create(&made, [](void* value) { delete static_cast<T*>(value); });
    return made;
  }();
  auto* value = static_cast<T*>(pthread_getspecific(key));
  if (value == nullptr) pthread_setspecific(key, value = new T());
  return *value;
}

}  // namespace dramlens
