// Findings: small pure rules from an entry's figures to a sentence and a next step. docs/findings.md lists them.
#pragma once

#include "report/evidence.h"

namespace dramlens::report {

// What a rule looks at.
struct Subject {
  const KernelReport& entry;
  const Evidence& evidence;

  // A line of the cold ledger, if it was counted.
  std::optional<double> read(Cause cause) const { return entry.ledger.read_line(cause); }
  std::optional<double> write(Cause cause) const { return entry.ledger.write_line(cause); }
  // Reads and writes together, as far as they were counted.
  std::optional<double> read_and_written(Cause cause) const;
  // The threads' own figure, also where the ledger starts from the user's. The user's stands in if there is no other.
  std::optional<double> loaded() const;
  std::optional<double> stored() const;
  double cold_read() const { return entry.cold.dram_read.value.value_or(0); }
  // Deferred writes included.
  double cold_written() const {
    return entry.cold.dram_write.value.value_or(0) + entry.deferred_write.value.value_or(0);
  }

  // Whether this many bytes a launch are known, clear of the noise, and a real part of its traffic.
  bool is_worth_telling(std::optional<double> bytes) const;
  double over_the_run(double bytes) const { return bytes * static_cast<double>(entry.launches); }
  // " Most of it is argument 1 (weights).", or nothing if no buffer has most of that figure.
  std::string culprit(std::optional<double> BufferTraffic::*figure) const;
};

// "argument 1 (weights)"
std::string buffer_label(const BufferEvidence& buffer);

namespace rules {

std::optional<Finding> atomics(const Subject& subject);
std::optional<Finding> compression(const Subject& subject);
std::optional<Finding> deferred_writeback(const Subject& subject);
std::optional<Finding> ecc_fill(const Subject& subject);
std::optional<Finding> fetch_granularity(const Subject& subject);
std::optional<Finding> host_or_peer(const Subject& subject);
std::optional<Finding> inherited_dirty(const Subject& subject);
std::optional<Finding> l2_capacity(const Subject& subject);
std::optional<Finding> l2_eviction(const Subject& subject);
std::optional<Finding> l2_persistence(const Subject& subject);
std::optional<Finding> local_memory(const Subject& subject);
std::optional<Finding> misaligned(const Subject& subject);
std::optional<Finding> no_traffic(const Subject& subject);
std::optional<Finding> too_small_to_measure(const Subject& subject);
std::optional<Finding> uncoalesced(const Subject& subject);
std::optional<Finding> warm_l2(const Subject& subject);

std::optional<Finding> background_traffic(const Report& report);
std::optional<Finding> shared_gpu(const Report& report);

}  // namespace rules

std::vector<Finding> find_in_kernel(const Subject& subject);
std::vector<Finding> find_in_run(const Report& report);

// Once the run's totals are known: no more reaches DRAM later than the run wrote, or left in L2 at its end.
void hold_deferred_writes_to_run(Report& report);

// Actionable ones first, then by the bytes at stake.
void rank_findings(std::vector<Finding>& findings);

}  // namespace dramlens::report
