#include "tests/fakes/cupti/counter_image.h"

#include <algorithm>
#include <cstring>

#include "tests/fakes/cupti/call.h"

namespace fake {
namespace {

constexpr uint64_t cleared_mark = 0xC0FFEE;

struct Header {
  uint64_t mark;
  size_t rows;
};

void set_rows(std::span<uint8_t> image, size_t rows) {
  const Header header{cleared_mark, rows};
  std::memcpy(image.data(), &header, sizeof(header));
}

}  // namespace

size_t image_bytes(size_t rows) {
  return sizeof(Header) + rows * sizeof(Row);
}

void clear_image(std::span<uint8_t> image) {
  require(image.size() >= image_bytes(0), CUPTI_ERROR_INVALID_PARAMETER);
  set_rows(image, 0);
}

size_t rows_in(std::span<const uint8_t> image) {
  require(image.size() >= image_bytes(0), CUPTI_ERROR_INVALID_PARAMETER);
  Header header{};
  std::memcpy(&header, image.data(), sizeof(header));
  require(header.mark == cleared_mark, CUPTI_ERROR_INVALID_PARAMETER);
  return header.rows;
}

Row read_row(std::span<const uint8_t> image, size_t index) {
  require(index < rows_in(image), CUPTI_ERROR_INVALID_PARAMETER);
  Row row;
  std::memcpy(&row, image.data() + image_bytes(index), sizeof(row));
  return row;
}

bool write_row(std::span<uint8_t> image, size_t index, const Row& row) {
  if (image_bytes(index + 1) > image.size()) return false;
  set_rows(image, std::max(rows_in(image), index + 1));
  std::memcpy(image.data() + image_bytes(index), &row, sizeof(row));
  return true;
}

}  // namespace fake
