// Which tensors the launches of each shape and scope move, from the launches whose pointers were recorded.
#pragma once

#include "report/program/operand_shares.h"

namespace dramlens::report {

using ShapeAndScope = std::pair<Id, Id>;

struct TensorShares {
  std::map<uint32_t, Moved> shares;  // by tensor, as in OperandShares
  bool is_estimated = false;
};

struct ShapeTraffic {
  std::optional<ArgumentTraffic> arguments;
  std::map<Id, double> read_by_scope;  // from DRAM, a launch
  double cold_read = 0;                // which even the shallowest study has
};

struct RecordedLaunch {
  Launch call;  // its shape, sequence and scope
  std::vector<Access> accesses;
  std::vector<std::optional<uint32_t>> tensors;
  OperandShares division;
  double weight = 1;  // beside the other launches of its site
  // The first launch of a call on lists of tensors has the accesses and division of the whole call, and the rest none.
  bool has_lists = false;
  bool continues_lists = false;
};

// In the order of their calls. `tensors` is by allocation id, and `shapes` by shape id.
std::vector<RecordedLaunch> recorded_launches(const Profile& profile,
                                              const std::vector<std::optional<uint32_t>>& tensors,
                                              const std::vector<ShapeTraffic>& shapes);

// For each tally's shape and scope, if any launch of its kernel from that scope was recorded.
std::map<ShapeAndScope, TensorShares> tensor_shares(const Profile& profile,
                                                    const std::vector<RecordedLaunch>& recorded);

}  // namespace dramlens::report
