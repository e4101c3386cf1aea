// A change in bytes, split by the lines of two ledgers.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "report/report.h"

namespace dramlens::report {

struct CauseChange {
  Cause cause = Cause::remainder;
  double bytes = 0;
};

// One side of the ledgers of one or more entries.
struct CauseSums {
  std::map<Cause, double> bytes;
  std::set<Cause> uncounted;  // in any of them
  bool known = true;

  void add(const std::vector<LedgerLine>& lines, const std::set<Cause>& uncounted_lines, double weight);
};

// The largest first, and summing to `delta`. None unless both have ledgers.
std::vector<CauseChange> split_by_cause(CauseSums before, CauseSums after, double delta, double noise);

}  // namespace dramlens::report
