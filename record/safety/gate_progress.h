// Tells a thread that waits at the gate whether the gate's holder is stuck, and lets it give up.
// The driver may want the loader's lock in any call, while the thread that has it waits in a library's constructor.
#pragma once

#include <atomic>
#include <cstdint>

namespace dramlens::record {

class GateProgress {
 public:
  // It differs from one call to the next if the holder has moved on in between.
  uint64_t mark() const { return m_state; }
  void advance() { m_state += step; }

  // Opens the gate for good, unless the holder has moved on since `mark` or must not be passed.
  void abandon_if_still(uint64_t mark) {
    if ((mark & unpassable) == 0) m_state.compare_exchange_strong(mark, mark | abandoned);
  }
  bool is_abandoned() const { return (m_state & abandoned) != 0; }

  // For the holder, while the program's memory is not its own, or for a long wait that has a bound.
  // False if the gate has been abandoned already. Otherwise allow_passing must follow.
  bool forbid_passing() { return (m_state.fetch_or(unpassable) & abandoned) == 0; }
  void allow_passing() { m_state += step - unpassable; }
  bool is_unpassable() const { return (m_state & unpassable) != 0; }

 private:
  static constexpr uint64_t abandoned = 1;
  static constexpr uint64_t unpassable = 2;
  static constexpr uint64_t step = 4;

  std::atomic<uint64_t> m_state = 0;
};

}  // namespace dramlens::record
