// The only code that knows PyTorch's binary interface: callbacks around its operators and its CUDA allocator.
#pragma once

#include <cstdint>

#include "base/address_range.h"

namespace dramlens::record {

struct TorchCall {
  const void* record = nullptr;  // the same at its end
  const char* name = nullptr;
  bool is_backward = false;
  // Together, these two join an autograd node to the last operator that began with them. -1 outside autograd.
  int64_t sequence = -1;
  uint64_t forward_thread = 0;
};

// They run on the program's threads, outside any driver call.
struct TorchListener {
  void (*begin)(const TorchCall& call);
  void (*end)(const void* record);
  void (*allocated)(AddressRange range);
};

// Does nothing until PyTorch has been loaded; then it takes the loader's lock, once. May be called again and again.
// Throws the Problem "scopes", once, for a version whose interface is not known.
void listen_to_torch(const TorchListener& listener);

// For a forked child too: it takes no lock. The callback removes itself the next time that it runs in the parent.
void stop_listening_to_torch();
// Once this is false after a stop, what the listener uses may be destroyed.
bool is_torch_listener_running();

}  // namespace dramlens::record
