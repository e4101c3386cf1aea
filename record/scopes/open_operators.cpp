#include "record/scopes/open_operators.h"

namespace dramlens::record {

OpenOperator* OpenOperators::begin(const TorchCall& call, const void* python_frame) {
  constexpr std::string_view engine_prefix = "autograd::engine::evaluate_function: ";
  if (m_depth == max_depth) return nullptr;
  if (m_depth == m_slots.size()) m_slots.emplace_back();
  std::string_view name = call.name;
  const bool is_engines = name.starts_with(engine_prefix);
  if (is_engines) name.remove_prefix(engine_prefix.size());
  OpenOperator& open = m_slots[m_depth++];
  open.record = call.record;
  open.name = name;
  open.is_backward = call.is_backward || is_engines;
  open.python_frame = python_frame;
  // The node that accumulates a gradient has no forward operator, and runs right after the one that computed it.
  open.origin = open.is_backward ? m_latest_origin : ForwardOrigin();
  return &open;
}

void OpenOperators::end(const void* record) {
  for (size_t depth = m_depth; depth-- > 0;) {
    if (m_slots[depth].record != record) continue;
    m_depth = depth;
    return;
  }
}

void OpenOperators::set_origin(const ForwardOrigin& origin) {
  m_slots[m_depth - 1].origin = m_latest_origin = origin;
  if (m_depth > 1 && m_slots[m_depth - 2].name == m_slots[m_depth - 1].name) m_slots[m_depth - 2].origin = origin;
}

const OpenOperator* OpenOperators::node() const {
  const size_t inside = operators().size();
  return inside < m_depth ? &m_slots[m_depth - inside - 1] : nullptr;
}

std::span<const OpenOperator> OpenOperators::operators() const {
  size_t first = m_depth;
  while (first > 0 && !m_slots[first - 1].is_backward) --first;
  return std::span(m_slots).subspan(first, m_depth - first);
}

}  // namespace dramlens::record
