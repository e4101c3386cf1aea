// One call that works through lists of tensors in several launches, as an optimizer's `foreach` operators do. Each
// launch has other tensors than the studied one, so the study tells only which lists are read and which are written.
#pragma once

#include "report/program/operand_shares.h"

namespace dramlens::report {

struct ListLaunch {
  std::vector<Operand> operands;  // in the order of their offsets
  const ArgumentTraffic* studied = nullptr;
  double read = 0;  // from DRAM, in the program
};

// A tensor, by the first operand that points to it.
struct ListMember {
  size_t launch = 0;
  size_t operand = 0;
  Moved touched;
};

// `run` is consecutive launches of one kernel from one place.
bool may_have_lists(std::span<const ListLaunch> run);

// Nothing if their studies fit them, and they do not share the work on a tensor. Each tensor is taken to be moved whole
// and once, or not at all if their sizes do not bear that out.
std::optional<std::vector<ListMember>> members_of_lists(std::span<const ListLaunch> run);

}  // namespace dramlens::report
