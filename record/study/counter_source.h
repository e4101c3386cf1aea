// Hardware counters over ranges of GPU work, as the study logic sees them. No CUDA here, so that it can be simulated.
#pragma once

#include <cmath>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "profile/counters.h"

namespace dramlens::record {

// The counters of one range. NaN marks one that was not collected.
struct Reading {
  std::span<const std::string> names;
  std::span<const double> values;

  std::optional<double> bytes(const Counter& counter) const {
    for (size_t i = 0; i < names.size(); ++i) {
      if (counter.is(names[i]) && !std::isnan(values[i])) return values[i] * counter.scale;
    }
    return std::nullopt;
  }

  // All that the SMs asked of L2: the same whatever the cache held, so it tells launches of different sizes apart.
  double sm_traffic() const {
    double total = 0;
    for (const Counter& counter : counter::sm_requests) total += bytes(counter).value_or(0);
    return total;
  }
};

struct PassResult {
  std::vector<std::string> names;
  std::vector<double> values;  // range after range

  size_t ranges() const { return names.empty() ? 0 : values.size() / names.size(); }
  Reading operator[](size_t range) const {
    return {names, std::span(values).subspan(range * names.size(), names.size())};
  }
};

// Holds a GPU's counters for as long as it exists. Passes come strictly in turn, the first after the last.
// All but `counters` and `passes` need an idle GPU or work that is sure to end: they are barriers.
class CounterSource {
 public:
  virtual ~CounterSource() = default;

  virtual size_t passes() const = 0;
  virtual const std::vector<std::string>& counters(size_t pass) const = 0;
  // Such passes must each hold the same ranges, and only the last gives readings.
  virtual bool is_part_of_group(size_t /*pass*/) const { return false; }
  // Ranges in the running pass.
  virtual size_t capacity() const = 0;

  // Between passes. Makes room for many more ranges in each, at a cost in host memory. The first pass comes next.
  virtual void widen() = 0;
  virtual bool is_wide() const = 0;
  // Once wide, the passes that fill up come several times in a row, since a round of all others takes 0.3 s.
  // This is about the running pass, or else the last.
  virtual bool has_spare_turn() const = 0;
  // Between passes. The last one comes next again.
  virtual void take_spare_turn() = 0;

  // A later pass has room for only a few ranges, or for as many of the `expected` as the first pass would.
  virtual void start(size_t expected) = 0;
  // Starts and stops a pass that nobody wants.
  virtual void skip() {
    start(0);
    stop()();
  }
  virtual void push() = 0;
  virtual void pop() = 0;
  // The result is worked out when the function is called. That may be on another thread, but before the next stop.
  virtual std::function<PassResult()> stop() = 0;
};

}  // namespace dramlens::record
