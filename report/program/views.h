// The rows of each view, from the sites.
#pragma once

#include "report/program/program.h"

namespace dramlens::report {

// A kind, a name, a file and a line.
using ScopeKey = std::tuple<ScopeView, std::string, std::string, int>;

// The scopes of one kind around a site, and the one of them that it is listed under.
struct Around {
  std::set<ScopeKey> all;
  std::optional<ScopeKey> own;
};

Around around(const Site& site, ScopeView view, const ProgramReport& program);

// `program` has its sites, places and tensors' names. Tensors are sorted, and those that moved nothing dropped.
// Returns where each went.
std::vector<std::optional<uint32_t>> add_views(ProgramReport& program, const Report& report);

}  // namespace dramlens::report
