#include "tests/fakes/cupti/lazy_statics.h"

#include <atomic>

#include "tests/fakes/machine/failure.h"

namespace fake {
namespace {

std::atomic<bool> are_destroyed = false;

struct Statics {
  ~Statics() { are_destroyed = true; }
};

}  // namespace

void make_lazy_statics() {
  static const Statics statics;
}

void use_lazy_statics(const char* call) {
  if (are_destroyed) fail(std::string(call) + " was called after exit had destroyed CUPTI's static objects");
}

}  // namespace fake
