// The lines that a ledger can have. docs/ledger.md gives their formulas.
#pragma once

#include <span>
#include <string_view>

namespace dramlens::report {

enum class Cause {
  requested,
  expected,
  beyond_expected,
  whole_sectors,
  launches,
  l1,
  uncoalesced,
  local_memory,
  textures,
  between_l1_and_l2,
  l2_hits,
  fetch_granularity,
  ecc_fill,
  atomics,
  host_or_peer,
  instructions_and_constants,
  compression,
  merged_in_l2,
  deferred,
  remainder,
  warm_l2,
  inherited_dirty,
  kept_in_l2,
  cold,
};

struct CauseWords {
  Cause cause;
  const char* id;  // in JSON and in the text report
  std::string_view label;
  std::string_view meaning;
  // For an explanation, with {} for the line's bytes. Lines that start a ledger or lead from cold to live have none.
  std::string_view clause = {};
  std::string_view clause_for_writes = {};  // where it differs
};

std::span<const CauseWords> all_causes();
const CauseWords& words_for(Cause cause);

inline const char* to_string(Cause cause) {
  return words_for(cause).id;
}

}  // namespace dramlens::report
