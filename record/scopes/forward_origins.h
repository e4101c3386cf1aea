// The latest forward operators, for the autograd nodes that they made. Any thread may call.
#pragma once

#include <mutex>

#include "record/scopes/open_operators.h"

namespace dramlens::record {

class ForwardOrigins {
 public:
  void set(const TorchCall& forward, const ForwardOrigin& origin) {
    const std::lock_guard lock(m_mutex);
    slot_of(forward) = {forward.sequence, forward.forward_thread, origin};
  }

  // An empty one if the operator was not seen, or too long ago.
  ForwardOrigin find(const TorchCall& node) {
    const std::lock_guard lock(m_mutex);
    const Slot& slot = slot_of(node);
    return slot.sequence == node.sequence && slot.thread == node.forward_thread ? slot.origin : ForwardOrigin();
  }

 private:
  struct Slot {
    int64_t sequence = -1;
    uint64_t thread = 0;
    ForwardOrigin origin;
  };
  static constexpr size_t ring_size = size_t{1} << 16U;

  Slot& slot_of(const TorchCall& call) {
    m_slots.resize(ring_size);
    return m_slots[(static_cast<uint64_t>(call.sequence) + 7919 * call.forward_thread) % ring_size];
  }

  std::mutex m_mutex;
  std::vector<Slot> m_slots;
};

}  // namespace dramlens::record
