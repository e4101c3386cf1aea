#include "tests/fakes/machine/lock.h"

namespace fake {

std::mutex& machine_mutex() {
  static auto& mutex = *new std::mutex();
  return mutex;
}

}  // namespace fake
