// Traffic over time in a bounded number of buckets, which widen as the run goes on.
#pragma once

#include <vector>

#include "profile/profile.h"

namespace dramlens::record {

class Timeline {
 public:
  static constexpr size_t max_buckets = 2048;

  // Adds the figures of `piece` to the bucket in which it starts.
  void add(const Bucket& piece);
  void append_to(std::vector<Bucket>& buckets) const;

 private:
  int64_t m_width_ns = 1'000'000;
  std::vector<Bucket> m_buckets;
};

}  // namespace dramlens::record
