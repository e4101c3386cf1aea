// The counter data image, which the tool owns and CUPTI fills: a count, and a row for each range or sample.
#pragma once

#include "tests/fakes/cupti/metrics.h"

namespace fake {

struct Row {
  int64_t start_ns = 0;
  int64_t end_ns = 0;
  MetricSet collected;
  Tallies tallies;
};

size_t image_bytes(size_t rows);
void clear_image(std::span<uint8_t> image);

// These refuse an image that was never cleared.
size_t rows_in(std::span<const uint8_t> image);
Row read_row(std::span<const uint8_t> image, size_t index);
// Overwrites a row, or appends the next. False if there is no room for it.
bool write_row(std::span<uint8_t> image, size_t index, const Row& row);

}  // namespace fake
