#include "record/scopes/known_stacks.h"

#include <algorithm>

namespace dramlens::record {
namespace {

// Behind a frame of variable size, the place may by now be any word of the stack.
[[gnu::no_sanitize_address, gnu::no_sanitize_thread]] bool is_on_stack(const ReturnSlot& slot) {
  return *reinterpret_cast<const uintptr_t*>(slot.place) == slot.value;
}

}  // namespace

std::optional<Id> KnownStacks::find(uintptr_t innermost) const {
  const auto root = m_roots.find(innermost);
  if (root == m_roots.end()) return std::nullopt;
  const Node* node = &m_nodes[root->second];
  while (!node->scope) {
    const auto caller = std::ranges::find_if(node->callers, [](const auto& each) { return is_on_stack(each.first); });
    if (caller == node->callers.end()) return std::nullopt;
    node = &m_nodes[caller->second];
  }
  return node->scope;
}

void KnownStacks::add(uintptr_t innermost, std::span<const ReturnSlot> slots, Id scope) {
  // Signal frames and other processors keep their return addresses elsewhere.
  const auto is_sound = [innermost](const ReturnSlot& slot) { return slot.place > innermost && is_on_stack(slot); };
  if (slots.empty() || !std::ranges::all_of(slots, is_sound)) return;
  if (m_nodes.size() > max_nodes) *this = {};
  const auto new_node = [this] {
    m_nodes.emplace_back();
    return static_cast<uint32_t>(m_nodes.size() - 1);
  };
  const auto [root, is_new] = m_roots.try_emplace(innermost);
  if (is_new) root->second = new_node();
  uint32_t node = root->second;
  for (const ReturnSlot& slot : slots) {
    const auto& callers = m_nodes[node].callers;
    const auto known = std::ranges::find(callers, slot, &std::pair<ReturnSlot, uint32_t>::first);
    const bool is_known = known != callers.end();
    const uint32_t next = is_known ? known->second : new_node();
    if (!is_known) m_nodes[node].callers.emplace_back(slot, next);
    node = next;
  }
  m_nodes[node].scope = scope;
}

}  // namespace dramlens::record
