// One lock guards the whole fake machine. It is never held during a callback into a tool or the program.
#pragma once

#include <mutex>

namespace fake {

// Like all of the machine's state it is never destroyed, since calls arrive during exit.
std::mutex& machine_mutex();

class Unlocked {
 public:
  Unlocked() { machine_mutex().unlock(); }
  ~Unlocked() { machine_mutex().lock(); }
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
};

}  // namespace fake
