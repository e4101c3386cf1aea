// The PyTorch operators and autograd nodes that one thread is inside.
#pragma once

#include <span>

#include "record/scopes/nvtx_ranges.h"
#include "record/scopes/torch_library.h"

namespace dramlens::record {

// Where a forward operator ran.
struct ForwardOrigin {
  Id scope = 0;
  NvtxOrigin nvtx;
};

struct OpenOperator {
  const void* record = nullptr;
  std::string name;
  bool is_backward = false;
  const void* python_frame = nullptr;  // the innermost when it began
  ForwardOrigin origin;                // of a node; an operator has its own here once that has been needed
};

class OpenOperators {
 public:
  // Null if too many are open.
  OpenOperator* begin(const TorchCall& call, const void* python_frame);
  void end(const void* record);
  // For the node that has just begun. The engine's work around that node gets the same origin.
  void set_origin(const ForwardOrigin& origin);

  // The innermost; null outside backward work.
  const OpenOperator* node() const;
  // Those inside that node, outermost first.
  std::span<const OpenOperator> operators() const;

 private:
  static constexpr size_t max_depth = 128;

  std::vector<OpenOperator> m_slots;  // ended ones stay, to keep their strings' memory
  size_t m_depth = 0;
  ForwardOrigin m_latest_origin;
};

}  // namespace dramlens::record
