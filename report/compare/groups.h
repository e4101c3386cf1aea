// The comparison of some entries of one run with some of another.
#pragma once

#include "report/compare/comparison.h"

namespace dramlens::report {

// An entry, or those of its launches that belong to a group.
struct Member {
  const KernelReport* entry;
  uint64_t launches;
  int64_t total_ns;
};

// `per_launch` needs one member a side at most. `l2_bytes` is the most that a live launch can find in L2.
ComparedEntry compare_groups(const std::vector<Member>& old_members, const std::string& old_label,
                             const std::vector<Member>& new_members, const std::string& new_label, bool per_launch,
                             double l2_bytes);

// Of all their launches.
Change time_change(const std::vector<Member>& old_members, const std::vector<Member>& new_members);

Change bytes_change(const Figure& before, const Figure& after);

}  // namespace dramlens::report
