// The lines that lead from what the threads asked for to what DRAM counted. docs/ledger.md gives their formulas.
#pragma once

#include "report/evidence.h"

namespace dramlens::report {

Ledger cold_ledger(const Study& study, const Shape& shape);

// The sum of a cold ledger's lines from the threads to L2.
double sent_to_l2(const std::vector<LedgerLine>& lines, bool is_read);

// Empty unless both are known.
Ledger cold_to_live_ledger(const Traffic& cold, const Traffic& live);

// The SMs' reads that missed every part of L2, those fetched unasked included. Estimated where L2's fills stand in.
Figure sm_read_misses(const Study& study);

// What L2 fetched for the SMs' atomics, with or without a result.
std::optional<double> sm_atomic_misses(const Counts& counts);

}  // namespace dramlens::report
