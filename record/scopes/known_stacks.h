// The call stacks that one thread has had, recognised by their return addresses without unwinding again.
#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "profile/profile.h"

namespace dramlens::record {

// Where on the stack a return address lies, and its value.
struct ReturnSlot {
  uintptr_t place = 0;
  uintptr_t value = 0;

  bool operator==(const ReturnSlot&) const = default;
};

// A return address fixes the size of its function's frame, and so the place of the next. So if every slot of a known
// stack still has its value, from the same innermost frame outwards, it is that stack.
class KnownStacks {
 public:
  std::optional<Id> find(uintptr_t innermost) const;
  // The slots go outwards.
  void add(uintptr_t innermost, std::span<const ReturnSlot> slots, Id scope);

 private:
  struct Node {
    std::vector<std::pair<ReturnSlot, uint32_t>> callers;
    std::optional<Id> scope;
  };
  static constexpr size_t max_nodes = 100'000;

  std::unordered_map<uintptr_t, uint32_t> m_roots;
  std::vector<Node> m_nodes;
};

}  // namespace dramlens::record
