#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace dramlens {

// Something that stops part of the profiling. The text gives the cause and the remedy; the id becomes a Notice's.
struct Problem : std::runtime_error {
  Problem(std::string notice_id, const std::string& text) : std::runtime_error(text), id(std::move(notice_id)) {}
  std::string id;
};

}  // namespace dramlens
