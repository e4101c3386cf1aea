// Gives each site its part of the run's totals, so that every view of the program adds up to them.
#pragma once

#include "report/program/program.h"

namespace dramlens::report {

// A site, with what its own launches showed.
struct DraftSite {
  Site site;  // so far, its `bytes` are weights, and its `tensors` are parts of `tensor_weight`
  Moved tensor_weight;
  size_t family = 0;
  std::optional<double> stored;  // distinct bytes, over all launches
  double l2_bytes = 0;
  bool is_counted = true;  // in all of its launches
};

// Entries that may differ only in their traffic: indexes into Report::kernels, followed by Report::transfers.
using Family = std::vector<size_t>;

std::vector<Site> divide_totals(std::vector<DraftSite> drafts, const std::vector<Family>& families,
                                const Report& report);

}  // namespace dramlens::report
