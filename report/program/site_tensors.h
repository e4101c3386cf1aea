// Which tensors the launches of each shape and scope move, from the launches whose pointers were recorded.
#pragma once

#include "report/program/operand_shares.h"

namespace dramlens::report {

using ShapeAndScope = std::pair<Id, Id>;

struct TensorShares {
  std::map<uint32_t, Moved> shares;  // by tensor, as in OperandShares
  size_t launches = 0;               // that were recorded
  bool is_estimated = false;
};

struct ShapeTraffic {
  std::optional<ArgumentTraffic> arguments;
  std::map<Id, double> read_by_scope;  // from DRAM, a launch
};

struct RecordedLaunch {
  std::vector<Access> accesses;  // at least one
  std::vector<std::optional<uint32_t>> tensors;
  OperandShares division;
};

// In the order of their calls. `tensors` is by allocation id, and `shapes` by shape id.
std::vector<RecordedLaunch> recorded_launches(const Profile& profile,
                                              const std::vector<std::optional<uint32_t>>& tensors,
                                              const std::vector<ShapeTraffic>& shapes);

std::map<ShapeAndScope, TensorShares> tensor_shares(const Profile& profile,
                                                    const std::vector<RecordedLaunch>& recorded);

}  // namespace dramlens::report
