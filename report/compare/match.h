// Which entry of a new run stands for which entry of an old one.
#pragma once

#include <string>
#include <vector>

#include "report/report.h"

namespace dramlens::report {

// Kernels that the user says do the same job. Each side is written as for --kernel-name.
struct UserPair {
  std::string old_name;
  std::string new_name;
};

struct Match {
  std::vector<size_t> old_entries;  // empty for an added entry
  std::vector<size_t> new_entries;  // empty for a removed one
  std::string how;                  // user, exact, name, tuning, function, nvtx; empty without a partner
};

// Two runs of one program may divide a shape's launches into different entries.
enum class UnlikeSplits { match_singly, match_whole };

// Every entry is in exactly one match. Only a user's pair and a shape matched whole can have several on a side.
// Throws if a pair matches nothing.
std::vector<Match> match_entries(const std::vector<KernelReport>& old_entries,
                                 const std::vector<KernelReport>& new_entries, const std::vector<UserPair>& pairs = {},
                                 UnlikeSplits splits = UnlikeSplits::match_singly);

}  // namespace dramlens::report
